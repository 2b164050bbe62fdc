package stats

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strconv"
)

// A cluster is steps that may flip together. Its steps may be stored in many sums, and its counts
// can be squared only after those are added up. To bound the size of a sum, clusters are dealt into
// this many slots by their hash. Those that share a slot are independent, so the variance between
// slots estimates the same thing, here to within 5%.
const slots = 1024

// Clusters is the scored steps and the flips in each slot. It is nil when there are none.
type Clusters map[int]tally

type tally struct{ steps, flips int64 }

// SlotOf is the slot of the cluster with this name.
func SlotOf(cluster string) int {
	hash := sha256.Sum256([]byte(cluster))
	return int(binary.BigEndian.Uint16(hash[:]) % slots)
}

// Merge adds the counts of other, or with a sign of -1 subtracts them.
func (c *Clusters) Merge(other Clusters, sign int64) {
	if *c == nil && sign > 0 {
		*c = maps.Clone(other)
		return
	}
	for slot, t := range other {
		c.Add(slot, sign*t.steps, sign*t.flips)
	}
}

// Add counts steps and flips in a slot, and drops a slot that is then empty.
func (c *Clusters) Add(slot int, steps, flips int64) {
	if *c == nil {
		*c = Clusters{}
	}
	held := (*c)[slot]
	if held = (tally{held.steps + steps, held.flips + flips}); held != (tally{}) {
		(*c)[slot] = held
	} else if delete(*c, slot); len(*c) == 0 {
		*c = nil
	}
}

// Rate treats the slots as independent, and nothing within one.
func (c Clusters) Rate() (rate Rate) {
	for _, t := range c {
		rate.Add(t.steps, t.flips)
	}
	return rate
}

// Among is the rate of the flips of c among the steps of all, of which they are a part.
func (c Clusters) Among(all Clusters) (rate Rate) {
	for slot, t := range all {
		rate.Add(t.steps, min(c[slot].flips, t.steps))
	}
	return rate
}

// Text is the stored form, "slot steps flips " for each slot. Joined texts read as their sum.
func (c Clusters) Text() string {
	var text []byte
	for _, slot := range slices.Sorted(maps.Keys(c)) {
		for _, n := range [...]int64{int64(slot), c[slot].steps, c[slot].flips} {
			text = append(strconv.AppendInt(text, n, 10), ' ')
		}
	}
	return string(text)
}

// Scan implements sql.Scanner, for what Text wrote.
func (c *Clusters) Scan(src any) error {
	text, _ := src.(string)
	if *c = nil; len(text) < slots {
		return readEntries(text, c.Add)
	}
	// A month's texts have half a million entries, which add up far sooner in an array.
	var sums [slots]tally
	err := readEntries(text, func(slot int, steps, flips int64) {
		sums[slot] = tally{sums[slot].steps + steps, sums[slot].flips + flips}
	})
	*c = make(Clusters, min(slots, len(text)/8))
	for slot, sum := range &sums {
		if sum.steps > 0 {
			(*c)[slot] = sum
		}
	}
	return err
}

func readEntries(text string, add func(slot int, steps, flips int64)) error {
	var entry [3]int64
	field := 0
	for i := range len(text) {
		switch digit := text[i] - '0'; {
		case digit <= 9:
			entry[field] = 10*entry[field] + int64(digit)
		case text[i] != ' ' || uint64(entry[0]) >= slots:
			return errors.New("a stored sum is damaged")
		case field < 2:
			field++
		default:
			add(int(entry[0]), entry[1], entry[2])
			entry, field = [3]int64{}, 0
		}
	}
	return nil
}
