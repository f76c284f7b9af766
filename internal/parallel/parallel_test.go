package parallel

import (
	"slices"
	"testing"
)

func TestEachVisitsEveryItemOnce(t *testing.T) {
	for _, count := range []int{0, 1, 2, 1000} {
		items, sums := make([]int, count), make([]int, count)
		for i := range items {
			items[i] = i + 1
		}
		Each(items, func(i, item int) { sums[i] += item })
		if !slices.Equal(sums, items) {
			t.Errorf("of %d items, got %v", count, sums)
		}
	}
}
