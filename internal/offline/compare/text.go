package compare

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/flippoint/flippoint/internal/offline/console"
)

// mostRows keeps a table within a screen and a pull request's comment. JSON has every row.
const mostRows = 15

// document is the report in words, which the terminal, Markdown and HTML each lay out.
type document struct {
	Verdict, Conclusion string
	Tables              []table
	Notes               []string
}

type table struct {
	Title string
	Head  []string
	Rows  [][]string
}

var verdictWords = map[string]string{Worse: "WORSE", Changed: "CHANGED", TooLittle: "too little data", Better: "better", NoChange: "no change"}

func (f *Figure) cells() []string {
	return []string{
		f.Name, fmt.Sprintf("%.1f%%", 100*f.Baseline), fmt.Sprintf("%.1f%%", 100*f.Candidate),
		fmt.Sprintf("%+.1f points (%+.1f to %+.1f)", 100*f.Change, 100*f.Interval[0], 100*f.Interval[1]), verdictWords[f.Verdict],
	}
}

func (r *Report) document() *document {
	d := &document{Verdict: r.Verdict, Conclusion: r.conclusion(), Notes: []string{"Compared " + r.Basis + "."}}
	figures := table{Head: []string{"", "Baseline", "Candidate", "Change (95% interval)", "Verdict"}}
	for i := range r.Figures {
		figures.Rows = append(figures.Rows, r.Figures[i].cells())
	}
	d.add(figures)
	if c := r.Decisions; c != nil {
		chance := map[bool]string{true: "beyond chance", false: "which the baseline's own noise may explain"}[c.BeyondChance]
		d.add(shiftTable(fmt.Sprintf("Steady decisions that moved: %d of %d, %s", stepsIn(c.Moved), c.Steady, chance), c.Moved))
		settled, asProduction := stepsIn(c.Settled), 0
		for _, s := range c.Settled {
			asProduction += s.ToProduction
		}
		d.add(shiftTable(fmt.Sprintf("Ties that the candidate settles: %d, and %d of them as production did", settled, asProduction), c.Settled))
		// By chance some steps always go each way, so these are worth reading only beside a worse figure.
		if r.Verdict == Worse {
			d.add(shiftTable(fmt.Sprintf("Steady decisions that are now tied: %d", stepsIn(c.Unsettled)), c.Unsettled))
		}
	}
	mix := table{Title: "The mix of actions", Head: []string{"Agent", "Action", "Baseline", "Candidate", "Change (joint 99% interval)", "Verdict"}}
	for i := range r.Mix {
		mix.Rows = append(mix.Rows, append([]string{r.Mix[i].Agent}, r.Mix[i].cells()...))
	}
	d.add(mix)
	if change := r.BaselineChange.String(); change != "" {
		d.Notes = append(d.Notes, "The baseline was replayed with "+change)
	}
	if change := r.CandidateChange.String(); change != "" {
		d.Notes = append(d.Notes, "The candidate was replayed with "+change)
	}
	return d
}

func (d *document) add(t table) {
	if len(t.Rows) > mostRows {
		t.Title += fmt.Sprintf(" (the first %d of %d rows; --json has all)", mostRows, len(t.Rows))
	}
	if t.Rows = t.Rows[:min(len(t.Rows), mostRows)]; len(t.Rows) > 0 {
		d.Tables = append(d.Tables, t)
	}
}

func stepsIn(shifts []Shift) (steps int) {
	for _, s := range shifts {
		steps += s.Steps
	}
	return steps
}

func shiftTable(title string, shifts []Shift) table {
	t := table{Title: title, Head: []string{"Agent", "From", "To", "Steps", "As production", "Example span", "Which now takes"}}
	for _, s := range shifts {
		t.Rows = append(t.Rows, []string{s.Agent, s.From, s.To, fmt.Sprint(s.Steps), fmt.Sprint(s.ToProduction), s.Examples[0].SpanID, s.Examples[0].To})
	}
	return t
}

func (r *Report) conclusion() string {
	if len(r.Figures) == 0 {
		return "Too little data to tell: a result has no scored step. Its \"skipped\" lists the reasons."
	}
	points := float32(100 * r.Margin)
	changed := "The candidate changed decisions that the baseline held steady."
	if !r.Paired {
		changed = "The candidate's mix of actions changed, beyond chance. The runs differ, so other traffic may be the cause."
	}
	return map[string]string{
		Worse:     "The candidate is worse, beyond chance.",
		Changed:   changed + " If that is meant, add --allow-changed.",
		TooLittle: fmt.Sprintf("Too little data to tell: the candidate could be more than %v points worse. Add runs; the turns of one conversation count as one.", points),
		Better:    "The candidate is better, beyond chance.",
		NoChange:  fmt.Sprintf("No change beyond chance, and a worsening of %v points is ruled out.", points),
	}[r.Verdict]
}

// Print writes the tables, and then the verdict in words.
func (r *Report) Print(w io.Writer) {
	d := r.document()
	for _, shown := range d.Tables {
		if shown.Title != "" {
			fmt.Fprintln(w, shown.Title)
		}
		t := console.NewTable(w)
		fmt.Fprintln(t, strings.ToUpper(strings.Join(shown.Head, "\t")))
		for _, row := range shown.Rows {
			fmt.Fprintln(t, joined(row, console.Safe, "\t"))
		}
		_ = t.Flush()
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, joined(append(d.Notes, d.Conclusion), console.Safe, "\n"))
}

func joined(texts []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = escape(text)
	}
	return strings.Join(escaped, separator)
}

// withoutMarkup matches text in which neither Markdown nor a code host finds markup, a link or a mention.
var withoutMarkup = regexp.MustCompile(`^(?:[A-Za-z0-9 ,;%()+'-]|[.:](?: |$)|\.\d)*$`)

// markdownCell puts any other text in a code span, the only place where a host leaves it alone.
func markdownCell(text string) string {
	if text = console.Safe(text); withoutMarkup.MatchString(text) {
		return text
	}
	return "`" + strings.NewReplacer("`", "'", `\|`, `\ \|`, "|", `\|`).Replace(text) + "`"
}

// Markdown writes the report for a pull request.
func (r *Report) Markdown(w io.Writer) error {
	d := r.document()
	var text strings.Builder
	fmt.Fprintf(&text, "### flippoint: %s\n\n%s\n", strings.ToLower(verdictWords[d.Verdict]), d.Conclusion)
	for _, t := range d.Tables {
		if t.Title != "" {
			fmt.Fprintf(&text, "\n**%s**\n", t.Title)
		}
		fmt.Fprintf(&text, "\n| %s |\n|%s\n", strings.Join(t.Head, " | "), strings.Repeat("---|", len(t.Head)))
		for _, row := range t.Rows {
			fmt.Fprintf(&text, "| %s |\n", joined(row, markdownCell, " | "))
		}
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n", &text, joined(d.Notes, markdownCell, "\n\n"))
	return err
}

//go:embed report.html
var htmlReport string

// HTML writes the report as one file, with no script.
func (r *Report) HTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{"safe": console.Safe}).Parse(htmlReport)
	if err != nil {
		return err
	}
	return page.Execute(w, r.document())
}
