package manifest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"text/template"
	templateparse "text/template/parse"
	"time"
)

// Limits on expanding one set.
const (
	mostSteps      = 1_000_000
	mostValueBytes = 1 << 20
	mostSetBytes   = 512 << 20
	expandWithin   = 30 * time.Second
	// nodeBytes is about what a YAML value takes in memory.
	nodeBytes = 170
)

// budget ends a template that would take too long or too much memory. Go's templates have no limits of their own.
type budget struct {
	ctx          context.Context
	deadline     time.Time
	steps, bytes int
}

func newBudget(ctx context.Context) *budget {
	return &budget{ctx: ctx, deadline: time.Now().Add(expandWithin)}
}

func (b *budget) spend(bytes int) error {
	if b.bytes += bytes; b.bytes > mostSetBytes {
		return overLimit(fmt.Sprintf("its templates make more than the limit of %d MiB", mostSetBytes>>20))
	}
	if time.Now().After(b.deadline) {
		return overLimit(fmt.Sprintf("its templates take longer than the limit of %s", expandWithin))
	}
	return b.ctx.Err()
}

const stepFunction = "syncdagStep"

func (b *budget) step() (string, error) {
	if b.steps++; b.steps > mostSteps {
		return "", overLimit(fmt.Sprintf("its templates loop more than the limit of %d times", mostSteps))
	}
	return "", b.spend(0)
}

// countSteps makes each turn of a loop and each call of a template take a step.
func countSteps(parsed *template.Template) *template.Template {
	step := template.Must(template.New("").Funcs(template.FuncMap{stepFunction: func() string { return "" }}).Parse("{{" + stepFunction + "}}")).Root.Nodes[0]
	var visit func(list *templateparse.ListNode)
	visit = func(list *templateparse.ListNode) {
		if list == nil {
			return
		}
		for _, node := range list.Nodes {
			var branch *templateparse.BranchNode
			switch typed := node.(type) {
			case *templateparse.IfNode:
				branch = &typed.BranchNode
			case *templateparse.WithNode:
				branch = &typed.BranchNode
			case *templateparse.RangeNode:
				branch = &typed.BranchNode
				branch.List.Nodes = slices.Insert(branch.List.Nodes, 0, step)
			default:
				continue
			}
			visit(branch.List)
			visit(branch.ElseList)
		}
	}
	for _, own := range parsed.Templates() {
		if own.Tree != nil {
			if visit(own.Root); own.Name() != "" {
				own.Root.Nodes = slices.Insert(own.Root.Nodes, 0, step)
			}
		}
	}
	return parsed
}

var (
	// counting functions make as much as a number asks for, and multiplying ones as much as the product of two arguments.
	counting    = []string{"until", "untilStep", "seq", "repeat", "indent", "nindent", "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes"}
	multiplying = []string{"repeat", "indent", "nindent", "replace", "regexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAll", "mustRegexReplaceAllLiteral", "join", "wrapWith", "printf"}
)

// limit wraps each function so that it refuses arguments which would make too much, and results that are too large.
func (b *budget) limit(functions template.FuncMap) template.FuncMap {
	for name, function := range functions {
		inner := reflect.ValueOf(function)
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			// A template turns a function's panic into its own error.
			tooLarge := overLimit(fmt.Sprintf("%s would make a value larger than the limit of %d MiB", name, mostValueBytes>>20))
			if predictedSize(name, args) > mostValueBytes*64 {
				panic(tooLarge)
			}
			call := inner.Call
			if inner.Type().IsVariadic() {
				call = inner.CallSlice
			}
			results := call(args)
			size := sizeOf(results[0], mostValueBytes)
			if size > mostValueBytes {
				panic(tooLarge)
			}
			if err := b.spend(size); err != nil {
				panic(err)
			}
			return results
		}).Interface()
	}
	functions[stepFunction] = b.step
	return functions
}

func predictedSize(name string, args []reflect.Value) float64 {
	// A number stands for that many values of this size.
	const perCount = 64
	count, product := 1.0, 1.0
	for _, arg := range args {
		numbers := []reflect.Value{arg}
		if arg.Type() == reflect.TypeFor[[]int]() {
			numbers = nil
			for _, number := range arg.Seq2() {
				numbers = append(numbers, number)
			}
		}
		for _, number := range numbers {
			if number.CanInt() {
				count = max(count, float64(number.Int()), -float64(number.Int()))
			} else if slices.Contains(multiplying, name) {
				product *= float64(max(sizeOf(number, mostValueBytes), 1))
			}
		}
	}
	if !slices.Contains(counting, name) {
		return product
	}
	return count * max(product, perCount)
}

// sizeOf counts a value's bytes as they would be printed, and stops soon after most. So it ends also for a map that holds itself.
func sizeOf(value reflect.Value, most int) int {
	size := 8
	switch value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Interface:
		return sizeOf(value.Elem(), most)
	case reflect.Slice, reflect.Map:
		for key, item := range value.Seq2() {
			if size += sizeOf(key, 0); size > most {
				break
			}
			size += sizeOf(item, most-size)
		}
	default:
	}
	return size
}
