package dataset

import (
	"math"
	"regexp"
	"strconv"
)

const secondsInDay = 24 * 60 * 60

var (
	// daysAndClock matches what pandas, Python, R, DuckDB and PostgreSQL write:
	// "3 days 04:05:06", "-1 day, 23:00:00" or "2.5 days".
	daysAndClock = regexp.MustCompile(`^(\S+) days?(?:,? (\S+))?$`)
	clock        = regexp.MustCompile(`^([-+]?)(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
	// isoDuration matches ISO 8601 without years and months, whose length varies.
	isoDuration = regexp.MustCompile(`^(-?)P(?:([\d.]+)W)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$`)
)

// A duration is a cell that may be a length of time.
type duration struct {
	days  float64
	valid bool
	// sure is false for 04:05:06, which may be a time of day.
	sure bool
}

// mightBeDuration reports whether a cell has the shape of a duration.
func mightBeDuration(cell string) bool {
	return daysAndClock.MatchString(cell) || clock.MatchString(cell) || isoDuration.MatchString(cell)
}

// parseDuration reads a cell as a length of time.
func (n notation) parseDuration(cell string) duration {
	if m := daysAndClock.FindStringSubmatch(cell); m != nil {
		days, ok := n.parse(m[1])
		if m[2] == "" {
			return duration{days, ok, ok}
		}
		// Each part has its own sign, so -1 days +23:00:00 is minus an hour.
		seconds, isClock := clockSeconds(m[2])
		ok = ok && isClock
		return duration{(days*secondsInDay + seconds) / secondsInDay, ok, ok}
	}
	if seconds, ok := clockSeconds(cell); ok {
		// A day's end may be written 24:00:00.
		return duration{seconds / secondsInDay, true, seconds < 0 || seconds > secondsInDay}
	}
	if m := isoDuration.FindStringSubmatch(cell); m != nil {
		seconds, ok := sumOfParts(m[1], m[2:], 7*secondsInDay, secondsInDay, 3600, 60, 1)
		return duration{seconds / secondsInDay, ok, ok}
	}
	return duration{}
}

func clockSeconds(text string) (float64, bool) {
	m := clock.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	return sumOfParts(m[1], m[2:], 3600, 60, 1)
}

// sumOfParts adds the parts that are not empty, each in its unit. It needs at least one.
func sumOfParts(sign string, parts []string, units ...float64) (sum float64, ok bool) {
	for i, part := range parts {
		if part == "" {
			continue
		}
		x, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return 0, false
		}
		sum += x * units[i]
		ok = true
	}
	if sign == "-" {
		sum = -sum
	}
	return sum, ok && !math.IsInf(sum, 0)
}

// readDurations turns a column's stray words into days, if some are surely durations.
// The caller has seen that it holds no bare number, whose unit would be unknown.
func (r *reading) readDurations(c *column, present []bool, n notation) {
	found := make([]duration, len(c.words))
	for i, word := range c.words {
		if present[i] && r.verdicts[i] == stray {
			found[i] = n.parseDuration(word)
			r.days = r.days || found[i].sure
		}
	}
	for i, d := range found {
		if r.days && d.valid {
			r.verdicts[i], r.numbers[i] = good, d.days
		}
	}
}
