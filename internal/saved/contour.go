package saved

import "github.com/mle/mle/inference"

// A Contour is the record of a joint confidence region.
type Contour struct {
	X      Quantity         `json:"x"`
	Y      Quantity         `json:"y"`
	Level  float64          `json:"level"`
	Method inference.Method `json:"method"`
	Open   bool             `json:"open"`
	Doubt  string           `json:"doubt,omitempty"`
	Loops  []Loop           `json:"loops"`
}

// A Loop is the outline of one part of a [Contour].
type Loop struct {
	X     []*Number `json:"x"`
	Y     []*Number `json:"y"`
	Kinds []string  `json:"kind"`
}
