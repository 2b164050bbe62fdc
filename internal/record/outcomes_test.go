package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOppositeSidesAreNeverBothValidated(t *testing.T) {
	side := func(target, rival ActionKey, basis Basis) Guideline {
		v := Validation{TargetKey: target, RivalKey: rival, Passed: true}
		if basis == ByOutcomes {
			v.Outcomes = Outcomes{Target: Tally{Passed: 3}, Others: Tally{Failed: 3}}
		}
		return Guideline{ID: string(target), Content: "When in doubt, ask.", Metadata: Metadata{
			Status: Validated, Basis: basis, Situation: &Situation{Fingerprint: "0c826de09"}, Validation: v,
		}}
	}
	for bases, want := range map[[2]Basis][2]Status{
		{ByOutcomes, ByOutcomes}: {Undecided, Undecided},
		{ByPerson, ByOutcomes}:   {Validated, Undecided},
		{ByOutcomes, ByPerson}:   {Undecided, Validated},
		{ByPerson, ByPerson}:     {Undecided, Undecided},
	} {
		got := WeighRuns([]Guideline{side("refund", "credit", bases[0]), side("credit", "refund", bases[1])}, nil, nil)
		assert.Equal(t, want, [2]Status{got[0].Status(), got[1].Status()}, bases)
	}
}

func TestWhatBacksATarget(t *testing.T) {
	for o, want := range map[Outcomes]bool{
		{Tally{Passed: 1}, Tally{Failed: 2}}:                 true,
		{Tally{Passed: 2}, Tally{Passed: 1}}:                 true,
		{Tally{Passed: 1}, Tally{Passed: 1, Failed: 1}}:      true,
		{Tally{Passed: 1}, Tally{Passed: 1}}:                 false,
		{Tally{Passed: 1}, Tally{Passed: 9, Failed: 1}}:      false,
		{Tally{Passed: 2, Failed: 1}, Tally{Passed: 1}}:      false,
		{Tally{Passed: 1}, Tally{Passed: 1, PassedLater: 1}}: true,
		{Tally{Passed: 2, PassedLater: 2}, Tally{Passed: 1}}: false,
		{Tally{}, Tally{Failed: 9}}:                          false,
	} {
		assert.Equal(t, want, o.Back(), o)
		assert.False(t, o.Back() && o.Contradict(), o)
	}
}
