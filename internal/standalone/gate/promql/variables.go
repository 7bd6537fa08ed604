package promql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Variable is written as $name or ${name}, in the value of a label matcher.
type Variable string

// The variables.
const (
	App           Variable = "app"
	Cluster       Variable = "cluster"
	Release       Variable = "release"
	Revision      Variable = "revision"
	ShortRevision Variable = "short_revision"
)

var variables = []Variable{App, Cluster, Release, Revision, ShortRevision}

// variablePattern also matches $$ and $(, which Kubernetes would expand in a pod's arguments.
var variablePattern = regexp.MustCompile(`\$(?:\w+|\{\w+\}|[{($])`)

func variableOf(written string) Variable { return Variable(strings.Trim(written, "${}")) }

// matcher is a label matcher with variables in its value. texts has the text around them, and so one more.
type matcher struct {
	operator, value token
	variables       []Variable
	texts           []string
}

func matchersWithVariables(all tokens) (matchers []matcher, err error) {
	for i, token := range all {
		written := variablePattern.FindAllString(token.text, -1)
		isValue := token.within == "{" && slices.Contains([]string{"=", "!=", "=~", "!~"}, all.at(i-1).text)
		// Elsewhere $1 and $name are label_replace's.
		hasOwnVariable := slices.ContainsFunc(written, func(name string) bool { return slices.Contains(variables, variableOf(name)) })
		switch {
		case token.text == "$", hasOwnVariable && !isValue:
			return nil, errors.New(`has a variable outside the quotes of a label matcher, such as {version="$revision"}`)
		case written != nil && isValue:
			found, err := newMatcher(all[i-1], token, written)
			if err != nil {
				return nil, err
			}
			matchers = append(matchers, found)
		}
	}
	return matchers, nil
}

func newMatcher(operator, value token, written []string) (matcher, error) {
	m := matcher{operator: operator, value: value}
	for _, name := range written {
		if !slices.Contains(variables, variableOf(name)) {
			return m, fmt.Errorf("has %s, which is none of the variables %v", name, variables)
		}
		m.variables = append(m.variables, variableOf(name))
	}
	for _, escaped := range variablePattern.Split(value.text[1:len(value.text)-1], -1) {
		text, err := unescape(escaped, value.text[0])
		if err != nil {
			return m, fmt.Errorf("has a bad escape in %s", value.text)
		}
		m.texts = append(m.texts, text)
	}
	return m, nil
}

// unescape is strconv.Unquote for a part of a string, which in PromQL may have single quotes.
func unescape(escaped string, quote byte) (string, error) {
	if quote == '`' {
		return escaped, nil
	}
	var text []byte
	for escaped != "" {
		character, isMultibyte, rest, err := strconv.UnquoteChar(escaped, quote)
		if err != nil {
			return "", err
		}
		if escaped = rest; isMultibyte {
			text = append(text, string(character)...)
		} else {
			text = append(text, byte(character))
		}
	}
	return string(text), nil
}

// Uses reports whether the query has a variable.
func (q *Query) Uses(variable Variable) bool {
	return slices.ContainsFunc(q.matchers, func(m matcher) bool { return slices.Contains(m.variables, variable) })
}

// Fill returns the query with values in place of its variables. A value stays text, in a regular expression too.
// A variable with several values matches any of them. One with none is an error, as "" would match every series that lacks the label.
func (q *Query) Fill(values map[Variable][]string) (*Query, error) {
	var text strings.Builder
	copied := 0
	for _, m := range q.matchers {
		filled, err := m.fill(values)
		if err != nil {
			return nil, err
		}
		text.WriteString(q.text[copied:m.operator.start] + filled)
		copied = m.value.end()
	}
	text.WriteString(q.text[copied:])
	all, err := tokenize(text.String())
	return &Query{text: text.String(), tokens: all}, err
}

// fill returns the operator and the quoted value.
func (m matcher) fill(values map[Variable][]string) (string, error) {
	hasSeveral := false
	for _, variable := range m.variables {
		if len(values[variable]) == 0 || slices.Contains(values[variable], "") {
			return "", fmt.Errorf("has $%s, which has no value here", variable)
		}
		hasSeveral = hasSeveral || len(values[variable]) > 1
	}
	if hasSeveral {
		m = m.asRegexp()
	}
	value := m.texts[0]
	for i, variable := range m.variables {
		if m.isRegexp() {
			value += anyOf(values[variable]) + m.texts[i+1]
		} else {
			value += values[variable][0] + m.texts[i+1]
		}
	}
	return m.operator.text + strconv.Quote(value), nil
}

func (m matcher) isRegexp() bool { return strings.HasSuffix(m.operator.text, "~") }

func (m matcher) asRegexp() matcher {
	if !m.isRegexp() {
		m.operator.text, m.texts = m.operator.text[:1]+"~", quoteAll(m.texts)
	}
	return m
}

func anyOf(texts []string) string { return "(?:" + strings.Join(quoteAll(texts), "|") + ")" }

func quoteAll(texts []string) (patterns []string) {
	for _, text := range texts {
		patterns = append(patterns, regexp.QuoteMeta(text))
	}
	return patterns
}
