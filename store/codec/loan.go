package codec

// Loan tells a decoded value when to stop sharing its [Reader]'s memory. One
// string that remains keeps all of that memory alive, so once half has been
// dropped the value copies what it still holds. The zero Loan shares nothing.
type Loan struct{ untilCopy int }

// Borrow starts a loan of the data that r has yet to read.
func (r *Reader) Borrow() Loan { return Loan{len(r.rest) / 2} }

// Drop counts an element of the given size as dropped. It reports true at most
// once: the value must then copy its strings.
func (l *Loan) Drop(size int) bool {
	if l.untilCopy <= 0 {
		return false
	}
	l.untilCopy -= size + 1 // with its length, so that empty strings count too
	return l.untilCopy <= 0
}
