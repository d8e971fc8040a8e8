package numeric

import "math"

// Turns counts how often a sequence changes direction. Height starts as its first value, and
// is then the last that differed enough to count.
type Turns struct {
	Count  int
	Height float64
	slope  float64
}

// Add takes the next value. A change of least or less is none.
func (t *Turns) Add(value, least float64) {
	change := value - t.Height
	if !(math.Abs(change) > least) {
		return
	}
	if change*t.slope < 0 {
		t.Count++
	}
	t.Height, t.slope = value, change
}
