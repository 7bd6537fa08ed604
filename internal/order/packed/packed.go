// Package packed writes lists of names as short text, for graphs whose lists would not fit a Workflow.
// The size grows with the square of the names at worst, and not with the number of entries times their length.
package packed

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Prefix starts packed text. No app's name has a colon.
const Prefix = "packed:"

// InPlan stands for a step's list of dependencies where the plan holds that, packed.
const InPlan = Prefix + "plan"

// mostBytes is what 16,000 names unpack to, which is more than any Workflow holds.
const mostBytes = 1 << 25

// Pack returns text from which Unpack gets the lists back, each sorted. Names hold no white space.
func Pack(lists map[string][]string) string {
	place := map[string]int{}
	for name, list := range lists {
		place[name] = 0
		for _, entry := range list {
			place[entry] = 0
		}
	}
	names := slices.Sorted(maps.Keys(place))
	for i, name := range names {
		place[name] = i
	}
	// One row of bits for each name says which names its list has.
	width := rowWidth(names)
	rows := make([]byte, len(names)*width)
	for name, list := range lists {
		for _, entry := range list {
			rows[place[name]*width+place[entry]/8] |= 1 << (place[entry] % 8)
		}
	}
	var compressed bytes.Buffer
	writer := zlib.NewWriter(&compressed)
	_, _ = writer.Write(append([]byte(strings.Join(names, " ")+"\n"), rows...)) // a Buffer does not fail
	_ = writer.Close()
	return Prefix + base64.RawURLEncoding.EncodeToString(compressed.Bytes())
}

func rowWidth(names []string) int { return (len(names) + 7) / 8 }

// Lists are unpacked lists.
type Lists struct {
	// Names are all that have a list or are in one, sorted.
	Names []string
	rows  []byte
}

// Unpack reads what Pack wrote.
func Unpack(text string) (Lists, error) {
	var content []byte
	reader, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(strings.TrimPrefix(text, Prefix))))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, mostBytes))
	}
	header, rows, _ := bytes.Cut(content, []byte("\n"))
	names := strings.Fields(string(header))
	if err == nil && len(rows) != len(names)*rowWidth(names) {
		err = errors.New("wrong length")
	}
	if err != nil {
		return Lists{}, fmt.Errorf("the packed lists are damaged; generate the workflow again: %w", err)
	}
	return Lists{names, rows}, nil
}

// Of returns a name's list.
func (l Lists) Of(name string) (list []string) {
	place, found := slices.BinarySearch(l.Names, name)
	if !found {
		return nil
	}
	row := l.rows[place*rowWidth(l.Names):]
	for i, entry := range l.Names {
		if row[i/8]&(1<<(i%8)) != 0 {
			list = append(list, entry)
		}
	}
	return list
}
