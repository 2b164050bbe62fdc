package spill

import (
	"encoding/binary"
	"hash/maphash"
	"io"
	"math"
	"os"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/sync/errgroup"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
)

const partCount = 16

// parts divides telemetry by trace among temporary files, in the file exporter's format.
type parts struct {
	// seed differs each time, so that a part that is itself too large divides again.
	seed  maphash.Seed
	files [partCount]*os.File
	err   error
}

func (s *parts) partOf(id genai.TraceID) int {
	if s.seed == (maphash.Seed{}) {
		s.seed = maphash.MakeSeed()
	}
	return int(maphash.Comparable(s.seed, id) % partCount)
}

// takeSpans removes from td, and writes out, the spans that do not stay.
func (s *parts) takeSpans(td ptrace.Traces, stays func(genai.TraceID) bool) {
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			taken, deep := map[int]ptrace.Traces{}, nestsPast(protobufDepth, rs.Resource().Attributes())
			ss.Spans().RemoveIf(func(span ptrace.Span) bool {
				if stays(genai.TraceID(span.TraceID())) {
					return false
				}
				part := s.partOf(genai.TraceID(span.TraceID()))
				if _, begun := taken[part]; !begun {
					taken[part] = ptrace.NewTraces()
					to := taken[part].ResourceSpans().AppendEmpty()
					rs.Resource().CopyTo(to.Resource())
					ss.Scope().CopyTo(to.ScopeSpans().AppendEmpty().Scope())
				}
				deep = deep || nestsPast(protobufDepth, span.Attributes())
				for _, event := range span.Events().All() {
					deep = deep || nestsPast(protobufDepth, event.Attributes())
				}
				span.MoveTo(taken[part].ResourceSpans().At(0).ScopeSpans().At(0).Spans().AppendEmpty())
				return true
			})
			var format ptrace.Marshaler = new(ptrace.ProtoMarshaler)
			if deep {
				format = new(ptrace.JSONMarshaler)
			}
			for part, batch := range taken {
				message, err := format.MarshalTraces(batch)
				s.write(part, message, err)
			}
		}
	}
}

// takeLogs keeps the events of a batch together, by which the intake tells a repeated message from a repeated delivery.
func (s *parts) takeLogs(ld plog.Logs, stays func(genai.TraceID) bool) {
	taken, deep := map[int]plog.Logs{}, false
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			sl.LogRecords().RemoveIf(func(lr plog.LogRecord) bool {
				if stays(genai.TraceID(lr.TraceID())) {
					return false
				}
				part := s.partOf(genai.TraceID(lr.TraceID()))
				if _, begun := taken[part]; !begun {
					taken[part] = plog.NewLogs()
					taken[part].ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
				}
				deep = deep || nestsPast(protobufDepth, lr.Attributes()) || valueNestsPast(protobufDepth, lr.Body())
				lr.MoveTo(taken[part].ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty())
				return true
			})
		}
	}
	var format plog.Marshaler = new(plog.ProtoMarshaler)
	if deep {
		format = new(plog.JSONMarshaler)
	}
	for part, batch := range taken {
		message, err := format.MarshalLogs(batch)
		s.write(part, message, err)
	}
}

// protobufDepth is the nesting of values that is sure to be read back from protobuf, where a map
// takes three of 100 levels. An export in JSON may nest deeper, and such a batch is written as JSON.
const protobufDepth = 30

func nestsPast(depth int, attrs pcommon.Map) bool {
	for _, value := range attrs.All() {
		if valueNestsPast(depth, value) {
			return true
		}
	}
	return false
}

func valueNestsPast(depth int, value pcommon.Value) bool {
	if value.Type() == pcommon.ValueTypeSlice {
		for _, item := range value.Slice().All() {
			if valueNestsPast(depth-1, item) {
				return true
			}
		}
	}
	return depth < 0 || value.Type() == pcommon.ValueTypeMap && nestsPast(depth-1, value.Map())
}

func (s *parts) write(part int, message []byte, err error) {
	if s.err != nil {
		return
	}
	if err == nil && s.files[part] == nil {
		s.files[part], err = tempFile()
	}
	if err == nil {
		err = binary.Write(s.files[part], binary.BigEndian, uint32(len(message)))
	}
	if err == nil {
		_, err = s.files[part].Write(message)
	}
	if err != nil {
		s.err = noRoom(err)
	}
}

func (s *parts) empty() bool { return s.files == [partCount]*os.File{} }

func (s *parts) each(atOnce int, read func(feed func(tracefile.Sink) error) error) error {
	var readers errgroup.Group
	readers.SetLimit(atOnce)
	for _, file := range s.files {
		if file == nil {
			continue
		}
		readers.Go(func() error {
			defer file.Close() // which frees its room at once
			return read(func(sink tracefile.Sink) error {
				source := tracefile.Source{Stdin: io.NewSectionReader(file, 0, math.MaxInt64), Progress: io.Discard}
				return source.Each([]string{"-"}, func(f *tracefile.File) error { return f.Export(sink) })
			})
		})
	}
	return readers.Wait()
}

func (s *parts) close() {
	for _, file := range s.files {
		if file != nil {
			_ = file.Close()
		}
	}
}
