package phase2_test

import "maps"

// The judge of TestOverridesHoldInAnyGraph. It shares no code with kgen.

// fieldState is a field as one layer leaves it. Each override writes a value that no other does.
type fieldState struct {
	value string
	// seen are the values that the field has had in this layer, and in all that it builds on.
	seen map[string]bool
	// unsure is set once two joins have settled one conflict differently, and have met.
	unsure bool
}

// layerState is what a layer builds.
type layerState struct {
	fields map[string]fieldState
	// conflicts is set if two sides of a join in or below it have changed one field, unaware of each other.
	conflicts bool
}

func (l layerState) with(field, value string) layerState {
	before := l.fields[field]
	seen := map[string]bool{value: true}
	maps.Copy(seen, before.seen)
	l.fields = maps.Clone(l.fields)
	l.fields[field] = fieldState{value: value, seen: seen, unsure: before.unsure}
	return l
}

// joinedWith gives each field the value that the other side has not seen, or else the later one.
func (l layerState) joinedWith(later layerState) layerState {
	joined := layerState{fields: map[string]fieldState{}, conflicts: l.conflicts || later.conflicts}
	for field, ours := range l.fields {
		theirs := later.fields[field]
		result := fieldState{value: theirs.value, seen: maps.Clone(ours.seen), unsure: ours.unsure || theirs.unsure}
		maps.Copy(result.seen, theirs.seen)
		switch oursIsOld, theirsIsOld := theirs.seen[ours.value], ours.seen[theirs.value]; {
		case ours.value == theirs.value:
		case oursIsOld && theirsIsOld:
			result.unsure = true
		case theirsIsOld:
			result.value = ours.value
		case !oursIsOld:
			joined.conflicts = true
		}
		joined.fields[field] = result
	}
	return joined
}
