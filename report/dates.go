package report

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

const (
	secondsPerDay = 24 * 60 * 60
	mostDateTicks = 8
)

// dateTicks returns round times on an axis of days since 1970.
func (a Axis) dateTicks() (ticks []plot.Tick) {
	add := func(t time.Time, layout string) {
		if u := a.place(float64(t.Unix()) / secondsPerDay); 0 <= u && u <= 1 {
			ticks = append(ticks, plot.Tick{Value: u, Label: t.Format(layout)})
		}
	}
	first, days := time.Unix(int64(a.Min*secondsPerDay), 0).UTC(), (a.Max-a.Min)/mostDateTicks
	const daysPerMonth = 30.4
	if days > daysPerMonth/2 {
		months, layout := int(stepFrom(days/daysPerMonth, 1, 2, 3, 6, 12*roundStep(max(1, days/daysPerMonth/12)))), "Jan 2006"
		if months >= 12 {
			layout = "2006"
		}
		from := (12*first.Year() + int(first.Month()) - 1) / months * months
		for i := range mostDateTicks + 2 {
			add(time.Date(0, time.Month(from+i*months+1), 1, 0, 0, 0, 0, time.UTC), layout)
		}
		return ticks
	}
	const minute, hour, day = 60, 60 * 60, secondsPerDay
	step := stepFrom(days*day, 1, 5, 15, minute, 5*minute, 15*minute, hour, 3*hour, 6*hour, 12*hour, day, 2*day, 7*day, 14*day, 21*day)
	layout := time.DateOnly
	if step < minute {
		layout = time.DateTime
	} else if step < day {
		layout = "2006-01-02 15:04"
	}
	for i := range mostDateTicks + 2 {
		add(time.Unix(int64(step*(math.Floor(a.Min*day/step)+float64(i))), 0).UTC(), layout)
	}
	return ticks
}

// stepFrom returns the first of some rising steps that reaches x, or else the last.
func stepFrom(x float64, steps ...float64) float64 {
	for _, step := range steps {
		if step >= x {
			return step
		}
	}
	return steps[len(steps)-1]
}
