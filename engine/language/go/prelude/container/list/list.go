// Package list is a doubly linked list. Its zero value is empty and ready for use.
package list

type Element struct {
	before, after *Element
	owner         *List
	Value         any
}

func (e *Element) Next() *Element { return e.after }
func (e *Element) Prev() *Element { return e.before }

type List struct {
	first, last *Element
	length      int
}

func New() *List { return &List{} }

func (l *List) Init() *List {
	*l = List{}
	return l
}

func (l *List) Len() int        { return l.length }
func (l *List) Front() *Element { return l.first }
func (l *List) Back() *Element  { return l.last }

// join makes two elements neighbours. Nil stands for an end of the list.
func (l *List) join(left, right *Element) {
	if left == nil {
		l.first = right
	} else {
		left.after = right
	}
	if right == nil {
		l.last = left
	} else {
		right.before = left
	}
}

func (l *List) add(v any, left, right *Element) *Element {
	e := &Element{owner: l, Value: v}
	l.join(left, e)
	l.join(e, right)
	l.length++
	return e
}

func (l *List) PushFront(v any) *Element { return l.add(v, nil, l.first) }
func (l *List) PushBack(v any) *Element  { return l.add(v, l.last, nil) }

func (l *List) InsertBefore(v any, mark *Element) *Element {
	if mark.owner != l {
		return nil
	}
	return l.add(v, mark.before, mark)
}

func (l *List) InsertAfter(v any, mark *Element) *Element {
	if mark.owner != l {
		return nil
	}
	return l.add(v, mark, mark.after)
}

func (l *List) Remove(e *Element) any {
	if e.owner == l {
		l.join(e.before, e.after)
		e.before, e.after, e.owner = nil, nil, nil
		l.length--
	}
	return e.Value
}

// move puts e between two neighbours, unless it is one of them, and so in its place already.
func (l *List) move(e, left, right *Element) {
	if e.owner == l && e != left && e != right {
		l.join(e.before, e.after)
		l.join(left, e)
		l.join(e, right)
	}
}

func (l *List) MoveToFront(e *Element) { l.move(e, nil, l.first) }
func (l *List) MoveToBack(e *Element)  { l.move(e, l.last, nil) }

func (l *List) MoveBefore(e, mark *Element) {
	if mark.owner == l {
		l.move(e, mark.before, mark)
	}
}

func (l *List) MoveAfter(e, mark *Element) {
	if mark.owner == l {
		l.move(e, mark, mark.after)
	}
}

// These two count the elements first, since the other list may be this one.

func (l *List) PushBackList(other *List) {
	e := other.first
	for range other.length {
		l.PushBack(e.Value)
		e = e.after
	}
}

func (l *List) PushFrontList(other *List) {
	e := other.last
	for range other.length {
		l.PushFront(e.Value)
		e = e.before
	}
}
