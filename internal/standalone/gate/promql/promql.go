// Package promql reads as much of a query as a gate needs: its variables, its comparisons and the metrics that it selects.
// The grammar is left to the server, as Prometheus' own parser would bring most of Prometheus with it.
package promql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxLength is that of a query, in bytes.
const MaxLength = 8 << 10

// ErrFilters is in the error for a comparison without bool, whose result lacks just the series that break it.
var ErrFilters = errors.New("drops the series that break it")

var (
	comparisons = []string{"==", "!=", "<", "<=", ">", ">="}
	// beforeLabels are the words that a list of label names follows.
	beforeLabels = []string{"by", "without", "on", "ignoring", "group_left", "group_right"}
	keywords     = []string{"and", "or", "unless", "atan2", "bool", "offset", "inf", "nan"}
)

// Query is one that a gate can judge.
type Query struct {
	text     string
	tokens   tokens
	matchers []matcher
}

// Parse returns an error that is a clause about the query.
func Parse(text string) (*Query, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	all, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	for i, token := range all {
		isComparison := slices.Contains(comparisons, token.text) && token.within != "{"
		if isComparison && !strings.EqualFold(all.at(i+1).text, "bool") {
			return nil, fmt.Errorf("has the comparison %s, which %w", token.text, ErrFilters)
		}
	}
	query := &Query{text: text, tokens: all}
	if query.matchers, err = matchersWithVariables(all); err != nil {
		return nil, err
	}
	if query.Selectors() == nil {
		return nil, errors.New("reads no metric")
	}
	return query, nil
}

func (q *Query) String() string { return q.text }

// Selectors returns each metric that the query reads, with its label matchers and without its range.
func (q *Query) Selectors() (selectors []string) {
	for i := 0; i < len(q.tokens); i++ {
		first, following := q.tokens[i], q.tokens.at(i+1)
		switch {
		case first.text == "[":
			i = q.tokens.next(i, "]")
			continue
		case isOneOf(first, beforeLabels) && following.text == "(":
			i = q.tokens.next(i, ")")
			continue
		case first.text != "{" && !isMetricName(first, following):
			continue
		case first.text == "{" || following.text == "{":
			i = q.tokens.next(i, "}")
		}
		if selector := q.text[first.start:q.tokens.at(i).end()]; !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

func isOneOf(t token, words []string) bool { return slices.Contains(words, strings.ToLower(t.text)) }

func isMetricName(t, following token) bool {
	isFunction := following.text == "(" || isOneOf(following, []string{"by", "without"})
	return t.isName() && !isFunction && !isOneOf(t, keywords) && !isOneOf(t, beforeLabels)
}
