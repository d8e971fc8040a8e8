package expr

// eachInput calls f on the registers that s reads, but for its designs'.
func (s *step) eachInput(f func(r *int32)) {
	for _, in := range [...][]int32{s.in[:], s.more} {
		for i := range in {
			if in[i] >= 0 {
				f(&in[i])
			}
		}
	}
}

// finish assigns registers, reusing each buffer as soon as it is free so that
// a block stays in the nearest cache.
func (c *compiler) finish() *program {
	lastUse := make([]int, len(c.views))
	for i := range c.steps {
		c.steps[i].eachInput(func(r *int32) { lastUse[*r] = i })
	}
	for _, d := range c.designOf {
		for i := 0; d != nil && i < len(d.registers); i++ {
			lastUse[d.registers[i]] = len(c.steps)
		}
	}
	assigned := make([]int32, len(c.views))
	var free []int32
	spare := func() int32 {
		if len(free) == 0 {
			free = append(free, int32(c.buffers))
			c.buffers++
		}
		return free[len(free)-1]
	}
	for i := range c.steps {
		s := &c.steps[i]
		if s.scratch {
			assigned[s.dst] = spare()
		}
		s.eachInput(func(r *int32) {
			if c.views[*r] == 0 && lastUse[*r] == i {
				free, lastUse[*r] = append(free, assigned[*r]), -1
			}
		})
		if s.dst >= 0 && !s.scratch && c.views[s.dst] == 0 {
			assigned[s.dst] = spare()
			free = free[:len(free)-1]
		}
	}
	for r, view := range c.views {
		if view != 0 {
			assigned[r] = int32(c.buffers + len(c.columns))
			c.columns = append(c.columns, view-2)
		}
	}
	rename := func(r *int32) { *r = assigned[*r] }
	for i := range c.steps {
		c.steps[i].eachInput(rename)
		if c.steps[i].dst >= 0 {
			rename(&c.steps[i].dst)
		}
	}
	for _, d := range c.designOf {
		for i := 0; d != nil && i < len(d.registers); i++ {
			rename(&d.registers[i])
		}
	}
	return c.program
}
