package main

import (
	"errors"
	"sync"

	"kgen/phase1"
	"kgen/phase2"
)

// misfits finds each --set that fits nothing in any target. It is safe for concurrent use.
type misfits struct {
	mu       sync.Mutex
	problems []error // one for each --set; nil once it has fitted
}

// note takes the Misfits of one target's plan or result.
func (m *misfits) note(inTarget []error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, problem := range inTarget {
		if i == len(m.problems) {
			m.problems = append(m.problems, problem)
		} else if problem == nil {
			m.problems[i] = nil
		}
	}
}

func (m *misfits) err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.problems...)
}

// refuseMisfits fails before any plugin runs, if the plans alone show that a --set fits nothing.
func (s *session) refuseMisfits(targets []string) error {
	if len(s.reading.Set) == 0 {
		return nil
	}
	var planned misfits
	buildConfigs := phase2.NewBuilder(phase2.Options{Keyless: true}).Configs(s.ctx)
	errs := s.each(targets, func(_ int, target string) error {
		tree, err := s.load(target)
		if err != nil {
			return err
		}
		plan, err := phase1.Resolve(tree, buildConfigs)
		planned.note(plan.Misfits)
		return err
	})
	if errors.Join(errs...) != nil {
		return nil //nolint:nilerr // it may be for the broken target, whose build will report that
	}
	return planned.err()
}
