package graph

// Ancestors are tracked for one block of nodes at a time, so memory stays linear.
const blockWords = 16

type block [blockWords]uint64

// Reduce removes every edge of an acyclic graph that a longer path implies.
func (g *Graph[R]) Reduce() {
	sorted := g.Sorted()
	index := make(map[string]int, len(sorted))
	before := make([][]int, len(sorted))
	for i, name := range sorted {
		index[name] = i
		for from := range g.nodes[name].before {
			before[i] = append(before[i], index[from])
		}
	}
	ancestors := make([]block, len(sorted))
	for first := 0; first < len(sorted); first += blockWords * 64 {
		clear(ancestors)
		for i := first; i < len(sorted); i++ {
			reached := &ancestors[i]
			for _, from := range before[i] {
				for word, bits := range &ancestors[from] {
					reached[word] |= bits
				}
			}
			for _, from := range before[i] {
				offset := from - first
				if offset < 0 || offset >= blockWords*64 {
					continue
				}
				bit := uint64(1) << (offset % 64)
				if reached[offset/64]&bit != 0 {
					g.Disconnect(sorted[from], sorted[i])
				}
				reached[offset/64] |= bit
			}
		}
	}
}
