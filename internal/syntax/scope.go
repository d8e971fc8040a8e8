package syntax

// IsLoglik reports whether the statement gives loglik a value.
func (s *Statement) IsLoglik() bool { return s.Kind == ValueStatement && s.Names[0].Text == "loglik" }

// scope reads the end of a term's line, which says what rows it is for.
func (p *parser) scope(s *Statement) {
	for p.peek().Is("where") && s.Where == nil || p.peek().Is("once") && !s.Once {
		word := p.take()
		switch {
		case s.Kind != DistributionStatement && !s.IsLoglik():
			word.At.Failf("%s belongs only on a line with ~ or loglik", word.Text)
		case s.Once || s.Where != nil:
			word.At.Failf("a term that is counted once is for no row, so it has no where")
		case word.Is("once"):
			s.Once = true
		default:
			s.Where = p.expression()
		}
	}
}

func (p *printer) scope(s *Statement) {
	if s.Where != nil {
		p.write(" where ", s.Where)
	}
	if s.Once {
		p.WriteString(" once")
	}
}
