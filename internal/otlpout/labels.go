package otlpout

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Overflow stands for every value of a label past its cap.
const Overflow = "__overflow__"

const (
	maxLabelValues = 200
	maxLabelLength = 128
)

type label struct{ name, value string }

// labelCaps bounds the values of each label. It keeps when each was last used.
type labelCaps map[string]map[string]time.Time

func (c labelCaps) capped(name, value string, now time.Time) label {
	if len(value) > maxLabelLength {
		return label{name, Overflow}
	}
	// One invalid value would make the Prometheus exporter drop the series.
	value = strings.ToValidUTF8(value, "\uFFFD")
	values := c[name]
	if values == nil {
		values = map[string]time.Time{}
		c[name] = values
	}
	if _, known := values[value]; !known && len(values) >= maxLabelValues {
		return label{name, Overflow}
	}
	values[value] = now
	return label{name, value}
}

func (c labelCaps) expire(before time.Time) {
	for _, values := range c {
		maps.DeleteFunc(values, func(_ string, used time.Time) bool { return used.Before(before) })
	}
}

func keyOf(labels []label) string {
	var b strings.Builder
	for _, l := range labels {
		b.WriteString(l.value)
		b.WriteByte(0xff) // in no valid UTF-8
	}
	return b.String()
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// LabelName is what Prometheus makes of an attribute's name.
func LabelName(attribute string) string { return notInLabelName.ReplaceAllString(attribute, "_") }

// identity is the attributes that become job and instance, and so tell replicas apart.
var identity = []string{"service.name", "service.instance.id"}

// copyResource puts "collector." before each attribute that would give one of our labels. An exporter
// may turn attributes into labels, and would then drop the series or overwrite the agent's value.
func (m *Metrics) copyResource(from, to pcommon.Resource) {
	taken := slices.Clone(Labels)
	for _, dimension := range m.dimensions {
		taken = append(taken, LabelName(dimension))
	}
	for name, value := range from.Attributes().All() {
		for slices.Contains(taken, LabelName(name)) && !slices.Contains(identity, name) {
			name = "collector." + name
		}
		value.CopyTo(to.Attributes().PutEmpty(name))
	}
}
