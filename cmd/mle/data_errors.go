package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mle/mle/dataset"
)

// withDataFlags rewords an error that names the reader's options, so that it names their flags.
func withDataFlags(err error) error {
	e, ok := errors.AsType[*dataset.OptionError](err)
	if !ok {
		return err
	}
	return errors.New(strings.Replace(err.Error(), e.Error(), e.Reword(dataFlag), 1))
}

// dataFlag returns a setting as it is typed on the command line.
func dataFlag(s dataset.Setting) string {
	if s.Field == "DropMissing" {
		return "--missing drop"
	}
	flag := "-"
	for _, r := range s.Field { // KeepTotals is --keep-totals
		if 'A' <= r && r <= 'Z' {
			flag += "-"
		}
		flag += strings.ToLower(string(r))
	}
	switch value := s.Value.(type) {
	case nil, bool:
		return flag
	case []int:
		return flag + " " + lineRanges(value)
	case []string:
		return flag + " " + strings.Join(value, ",")
	case rune:
		return flag + " " + map[rune]string{'.': "point", ',': "comma"}[value]
	}
	return fmt.Sprint(flag, " ", s.Value)
}

// lineRanges writes rising line numbers as --skip takes them: 1-3,40.
func lineRanges(lines []int) string {
	var ranges []string
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[0]+n {
			n++
		}
		text := strconv.Itoa(lines[0])
		if n > 1 {
			text += "-" + strconv.Itoa(lines[n-1])
		}
		ranges, lines = append(ranges, text), lines[n:]
	}
	return strings.Join(ranges, ",")
}
