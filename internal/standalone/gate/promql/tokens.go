package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// nextToken matches, in turn: white space, a comment, the three kinds of string, a number or a duration, a name, and an operator.
var nextToken = regexp.MustCompile(`^(?s:\s+|#[^\n]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" +
	`|[0-9.][\w.]*|[a-zA-Z_:][\w:]*|[=!]~|[=!<>]=|.)`)

var closerOf = map[string]string{"(": ")", "{": "}", "[": "]"}

// token is a word, a string or an operator, and where it starts in the query.
type token struct {
	text  string
	start int
	// within is the innermost bracket around it, or "". A bracket is not within itself.
	within string
}

func (t token) end() int       { return t.start + len(t.text) }
func (t token) isString() bool { return t.text != "" && strings.ContainsAny(t.text[:1], "\"'`") }

var nameStart = regexp.MustCompile(`^[a-zA-Z_:]`)

func (t token) isName() bool { return nameStart.MatchString(t.text) }

type tokens []token

// at returns an empty token for a place outside the query.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// next returns the place of the first such token from a place on.
func (ts tokens) next(from int, text string) int {
	for from < len(ts) && ts[from].text != text {
		from++
	}
	return from
}

// tokenize leaves out white space and comments. It refuses quotes and brackets that do not pair up.
func tokenize(query string) (tokens, error) {
	var all tokens
	open := []string{""}
	for start := 0; start < len(query); {
		current := token{text: nextToken.FindString(query[start:]), start: start, within: open[len(open)-1]}
		start = current.end()
		switch text := current.text; {
		case strings.TrimSpace(text) == "" || text[0] == '#':
			continue
		case current.isString() && len(text) == 1:
			return nil, errors.New("has a quote that is never closed")
		case closerOf[text] != "":
			open = append(open, text)
		case text == closerOf[current.within]:
			open = open[:len(open)-1]
			current.within = open[len(open)-1]
		case text == ")" || text == "}" || text == "]":
			return nil, fmt.Errorf("has a %s that closes nothing", text)
		}
		all = append(all, current)
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("has a %s that is never closed", open[len(open)-1])
	}
	return all, nil
}
