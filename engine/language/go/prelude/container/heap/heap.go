// Package heap keeps a collection in the order of a binary heap, with the least item at index 0.
package heap

import "sort"

type Interface interface {
	sort.Interface
	Push(x any)
	Pop() any
}

func Init(h Interface) {
	size := h.Len()
	for place := size/2 - 1; place >= 0; place-- {
		sink(h, place, size)
	}
}

func Push(h Interface, x any) {
	h.Push(x)
	rise(h, h.Len()-1)
}

func Pop(h Interface) any {
	last := h.Len() - 1
	h.Swap(0, last)
	sink(h, 0, last)
	return h.Pop()
}

func Remove(h Interface, i int) any {
	if last := h.Len() - 1; i != last {
		h.Swap(i, last)
		settle(h, i, last)
	}
	return h.Pop()
}

func Fix(h Interface, i int) { settle(h, i, h.Len()) }

func settle(h Interface, place, size int) {
	if sink(h, place, size) == place {
		rise(h, place)
	}
}

func rise(h Interface, place int) {
	for place > 0 && h.Less(place, (place-1)/2) {
		h.Swap((place-1)/2, place)
		place = (place - 1) / 2
	}
}

// sink returns where the item comes to rest. Of two equal children, the left one moves up.
func sink(h Interface, place, size int) int {
	for child := 2*place + 1; child < size; child = 2*place + 1 {
		if child+1 < size && h.Less(child+1, child) {
			child++
		}
		if !h.Less(child, place) {
			break
		}
		h.Swap(place, child)
		place = child
	}
	return place
}
