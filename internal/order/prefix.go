package order

import (
	"strconv"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// connectPrefixes treats the number in "1-base" as a wave.
func (b *builder) connectPrefixes(members []string) {
	var all []ranked
	fixed := map[string]int{}
	for _, id := range members {
		app := b.apps[id]
		member := ranked{id: id, reason: Reason{Convention: string(v1alpha1.NamePrefix), Place: app.Place}}
		prefix, _, hasDash := strings.Cut(app.Name, "-")
		if number, err := strconv.Atoi(prefix); hasDash && err == nil {
			member.rank, fixed[id] = number, number
		}
		all = append(all, member)
	}
	b.placeUnnumbered(all, fixed)
	b.connectSiblings("prefix", all, previousRank)
}
