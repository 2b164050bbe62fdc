// Package spill reads an export of any size in bounded memory. It touches only temporary files.
package spill

import (
	"errors"
	"fmt"
	"os"
	"runtime/metrics"
	"sync"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
)

// Reader divides an export into parts that fit in memory. A run's last span or log event may be
// anywhere in it, so no run can be let go before the end. Once memory is full,
// the traces that begin later wait on disk.
type Reader struct {
	// NewIntake is called by one goroutine at a time.
	NewIntake func() (*intake.Intake, error)
	// MaxBytes is how much the runs in memory may take before that happens.
	MaxBytes int64
}

// Part is an intake that has had all the telemetry of some traces.
type Part struct {
	*intake.Intake
	// Only is set when those are all the traces of the export.
	Only bool
}

// partsAtOnce gives a second core some of the decoding. The parts share MaxBytes.
const partsAtOnce = 2

// Read calls use, which must be safe for concurrent use, with each part of what feed writes to its sink.
func (r Reader) Read(feed func(tracefile.Sink) error, use func(Part) error) error {
	var mu sync.Mutex
	newIntake := r.NewIntake
	r.NewIntake = func() (*intake.Intake, error) {
		mu.Lock()
		defer mu.Unlock()
		return newIntake()
	}
	return r.read(feed, use, true)
}

func (r Reader) read(feed func(tracefile.Sink) error, use func(Part) error, wholeExport bool) error {
	in, err := r.NewIntake()
	if err != nil {
		return err
	}
	var disk parts
	defer disk.close()
	sorter := &sorter{in: in, disk: &disk, maxBytes: r.MaxBytes, held: map[genai.TraceID]struct{}{}}
	if err := errors.Join(feed(sorter), disk.err); err != nil {
		return err
	}
	if err := use(Part{in, wholeExport && disk.empty()}); err != nil {
		return err
	}
	atOnce := 1
	if wholeExport {
		atOnce, r.MaxBytes = partsAtOnce, r.MaxBytes/partsAtOnce
	}
	return disk.each(atOnce, func(feed func(tracefile.Sink) error) error { return r.read(feed, use, false) })
}

// tempFile will hold prompts, so it has no name, and is gone however the process ends.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "flippoint")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func noRoom(err error) error {
	return fmt.Errorf("the export does not fit in memory, and TMPDIR cannot hold the rest: %w", err)
}

// sorter keeps each trace whole, in memory or in one part on disk.
type sorter struct {
	in       *intake.Intake
	disk     *parts
	maxBytes int64
	held     map[genai.TraceID]struct{}
	full     bool
}

func (s *sorter) Traces(td ptrace.Traces) {
	s.disk.takeSpans(td, s.stays)
	s.in.Traces(td)
	s.measure()
}

func (s *sorter) Logs(ld plog.Logs) {
	s.disk.takeLogs(ld, s.stays)
	s.in.Logs(ld)
	s.measure()
}

func (s *sorter) stays(id genai.TraceID) bool {
	if !s.full {
		s.held[id] = struct{}{}
	}
	_, held := s.held[id]
	// A record without a trace is dropped by the intake.
	return held || id == genai.TraceID{}
}

// measure asks the heap too, since the intake counts shared text once for every trace.
func (s *sorter) measure() {
	counted, _ := s.in.Usage()
	bare := s.in.BareBytes()
	// This is room for the bare spans to grow, should calls come below them all.
	growth := bare * 3 / 2
	if !s.full && counted+growth > s.maxBytes {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		s.full = max(int64(live[0].Value.Uint64()), bare)+growth >= s.maxBytes
	}
}
