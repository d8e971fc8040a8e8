package syntax

// This file holds the forms that say which rows belong together.

// names reads names with commas between them.
func (p *parser) names() (names []*Node) {
	for more := true; more; more = p.accept(",") {
		names = append(names, &Node{Token: p.name()})
	}
	return names
}

func (p *parser) byColumns(s *Statement) { s.Names = p.names() }

func (p *printer) byColumns(s *Statement) { p.list(s.Names) }

// grouped reads any "by" and its columns after an argument.
func (p *parser) grouped(x *Node) *Node {
	if !p.accept("by") {
		return x
	}
	word := p.last
	return &Node{Token: word, Form: By, Parts: append([]*Node{x}, p.names()...)}
}

// opensRandom reports whether the statement declares a random variable, and is not about a
// column called random.
func (p *parser) opensRandom() bool {
	next := p.tokens[1]
	return p.peek().Is("random") && (next.Is("[") || next.IsName() && strength(next) == 0 && !next.Is("in"))
}

// random reads the names, each column after "by" as a clause, and the distribution.
func (p *parser) random(s *Statement) {
	if p.accept("[") {
		s.Names = p.names()
		p.close("]")
	} else {
		s.Names = []*Node{{Token: p.name()}}
	}
	if p.accept("by") {
		word := p.last
		for _, column := range p.names() {
			s.Clauses = append(s.Clauses, Clause{word, column})
		}
	}
	p.expect("~")
	s.Value = p.argument()
}

func (p *printer) random(s *Statement) {
	if len(s.Names) > 1 {
		p.write("", &Node{Form: List, Parts: s.Names})
	} else {
		p.list(s.Names)
	}
	before := " by "
	for _, c := range s.Clauses {
		p.write(before, c.Value)
		before = ", "
	}
	p.write(" ~ ", s.Value)
}
