package spill

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/buffer"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// shelf keeps ended traces in a file, so that memory holds no more of a step than its labels.
// The file is closed with the last step that loads from it.
type shelf struct {
	// in makes the steps of every part, since what one run shows of an agent bears on the others.
	in   *intake.Intake
	file *os.File
	end  int64
	// recent has the steps of the runs in use.
	recent *lru.Cache[place, []genai.Step]
}

// place is where a trace lies in the file.
type place struct{ offset, size int64 }

// format has content in base64, so that every byte of it comes back.
var format = json.JoinOptions(
	json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, text spans.Text) error {
		return json.MarshalEncode(e, []byte(text.String()))
	})),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, text *spans.Text) error {
		var raw []byte
		err := json.UnmarshalDecode(d, &raw)
		*text = spans.NewText(string(raw))
		return err
	})),
)

func (r Reader) newShelf(inUse int) (*shelf, error) {
	in, err := r.NewIntake()
	if err != nil {
		return nil, err
	}
	file, err := tempFile()
	if err != nil {
		return nil, noRoom(err)
	}
	// Twice as many, since a slow call must not see its run pushed out by those that have ended.
	recent, err := lru.New[place, []genai.Step](2 * max(inUse, 1))
	return &shelf{in: in, file: file, recent: recent}, err
}

// put stores a trace, and has its steps load from the file. It is not safe for concurrent use.
func (s *shelf) put(closed *buffer.Closed, steps []genai.Step) error {
	err := json.MarshalWrite(s.file, &closed.Trace, format)
	end, seekErr := s.file.Seek(0, io.SeekCurrent)
	if err = errors.Join(err, seekErr); err != nil {
		return noRoom(err)
	}
	at := place{s.end, end - s.end}
	s.end = end
	for i := range steps {
		if steps[i].Load != nil {
			steps[i].Load = func() (*genai.Exchange, error) { return s.load(at, i) }
		}
	}
	return nil
}

func (s *shelf) load(at place, step int) (*genai.Exchange, error) {
	steps, held := s.recent.Get(at)
	if !held {
		var closed buffer.Closed
		if err := json.UnmarshalRead(io.NewSectionReader(s.file, at.offset, at.size), &closed.Trace, format); err != nil {
			return nil, fmt.Errorf("%w: reading a run back from TMPDIR: %w", genai.InternalError, err)
		}
		steps = s.in.Run(&closed).Steps
		s.recent.Add(at, steps)
	}
	return steps[step].Load()
}
