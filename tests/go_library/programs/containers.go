package main

import (
	"container/heap"
	"container/list"
	"fmt"
	"math/rand"
)

type task struct{ priority, id int }
type tasks []task

func (t tasks) Len() int           { return len(t) }
func (t tasks) Less(i, j int) bool { return t[i].priority < t[j].priority }
func (t tasks) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *tasks) Push(x any)        { *t = append(*t, x.(task)) }
func (t *tasks) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// Many priorities are equal, so the order shows every swap.
func heaps(random *rand.Rand) {
	queue := &tasks{}
	for id := range 9 {
		*queue = append(*queue, task{random.Intn(4), id})
	}
	heap.Init(queue)
	for id := 9; id < 200; id++ {
		switch at := random.Intn(queue.Len()); random.Intn(5) {
		case 0:
			(*queue)[at].priority = random.Intn(4)
			heap.Fix(queue, at)
		case 1:
			fmt.Print(heap.Remove(queue, at))
		case 2:
			fmt.Print(heap.Pop(queue))
		}
		for queue.Len() < 9 || random.Intn(4) == 0 {
			heap.Push(queue, task{random.Intn(4), id})
		}
	}
	fmt.Println(*queue)
}

func show(l *list.List) {
	var forwards, backwards []any
	for e, b := l.Front(), l.Back(); e != nil; e, b = e.Next(), b.Prev() {
		forwards, backwards = append(forwards, e.Value), append(backwards, b.Value)
	}
	fmt.Println(l.Len(), forwards, backwards)
}

// Elements that were removed, or are another list's, are chosen too.
func lists(random *rand.Rand) {
	var l list.List
	other := list.New()
	known := []*list.Element{l.PushBack(-1), other.PushFront(-2), other.PushBack(-3)}
	for value := range 120 {
		recent := known[max(len(known)-6, 0):]
		e, mark := recent[random.Intn(len(recent))], recent[random.Intn(len(recent))]
		var added *list.Element
		switch random.Intn(14) {
		case 0:
			added = l.PushFront(value)
		case 1:
			added = l.PushBack(value)
		case 2:
			added = l.InsertBefore(value, mark)
		case 3:
			added = l.InsertAfter(value, mark)
		case 4:
			l.MoveToFront(e)
		case 5:
			l.MoveToBack(e)
		case 6, 7:
			l.MoveBefore(e, mark)
		case 8, 9:
			l.MoveAfter(e, mark)
		default:
			fmt.Print(l.Remove(e), e.Next() == nil, " ")
		}
		if added != nil {
			known = append(known, added)
		}
		show(&l)
	}
	other.PushBackList(other)
	other.PushFrontList(other)
	other.PushFrontList(&l)
	show(other)
	show(other.Init())
}

func main() {
	random := rand.New(rand.NewSource(1))
	heaps(random)
	lists(random)
}
