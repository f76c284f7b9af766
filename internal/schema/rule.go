package schema

// Rule is an entry of `mergeKeys`.
type Rule struct {
	Group string // empty fits any group
	Kind  string
	Path  []string // "*" is every item of a list or value of a map; with no Path, the rule only names the kind
	Keys  []string
}

const wildcard = "*"

func (r Rule) knowledgeOf(group, kind string) knowledge {
	isForGroup := r.Group == "" || r.Group == group
	if len(r.Path) == 0 || r.Kind != kind || !isForGroup {
		return nil
	}
	return rulePlace{r.Path, r.Keys}
}

// rulePlace is a place on the way to a rule's list.
type rulePlace struct{ rest, keys []string }

func (p rulePlace) field(name string) knowledge {
	if len(p.rest) == 0 || (p.rest[0] != name && p.rest[0] != wildcard) {
		return nil
	}
	return rulePlace{p.rest[1:], p.keys}
}

func (p rulePlace) items() knowledge { return p.field(wildcard) }

func (p rulePlace) listKeys() ([]string, bool) { return p.keys, len(p.rest) == 0 }

func (rulePlace) isUnion() bool { return false }

func (rulePlace) defaultValue() (string, bool) { return "", false }
