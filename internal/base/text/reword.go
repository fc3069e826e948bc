package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A line with more clauses than this is data, not a message, and stays as it is.
const mostClauses = 24

// lastMark lets a blank end in a stop, as a reason that someone typed may.
const lastMark = `[;:.]??`

var (
	verbPattern = regexp.MustCompile(`%(?:\[\d\])?[sdq]`)
	clauseEnd   = regexp.MustCompile(`[;:.] `)
	verbShapes  = map[byte]string{'s': `((?:[^;:.]|[;:.][^ ])*?` + lastMark + `)`, 'd': `(-?\d+)`, 'q': `("(?:[^"\\]|\\.)*")`}
	joints      = map[string]string{"; ": "；", ": ": "：", ". ": "。"}
)

// messages are those that the source has word for word.
var messages = slices.Concat(fileMessages, deskMessages, commandMessages)

// frames are the shapes that the source builds from several pieces, such as what an error in a file puts round its problem.
var frames = []Phrase{
	{"column %q", "%q 列"},
	{"column %q %s", "%q 列%s"},
	{"%q %s", "%q %s"},
	{"%q... %s", "%q… %s"},
	{"ticket %d is already closed: %s by %s (%s)", "工单 %d 已关闭。%[3]s 已%[2]s（%[4]s）"},
	{"ticket %d has no resolution waiting for approval: %s by %s (%s)", "工单 %d 没有待审批的申请。%[3]s 已%[2]s（%[4]s）"},
	{"The payment of %s is %s, and the order is %s", "%s 的收款：%s；订单：%s"},
	{"The payment of %s is %s by refund %s, and the order is %s", "%s 的收款：%s（退款单 %s）；订单：%s"},
	{"The payment of %s is %s by refund %s", "%s 的收款：%s（退款单 %s）"},
	{"Expected: %s %s %s", "应有：%s %s %s"},
	{"Found: %s %s %s", "实际：%s %s %s"},
	{"Expected: %s %s", "应有：%s %s"},
	{"The run of %s found %d of %s", "%s 的对账发现 %d 项“%s”"},
	{"Released %d of %s", "已释放 %d 件 %s"},
	{"Took %d of %s", "已扣减 %d 件 %s"},
	{"A promise is broken", "校验未通过"},
	// Linux, macOS and Windows.
	{"no such file or directory", "没有这个文件或文件夹"},
	{"permission denied", "没有权限"},
	{"The system cannot find the file specified", "没有这个文件"},
	{"The system cannot find the path specified", "没有这个文件夹"},
	{"Access is denied", "没有权限"},
}

// A mould recognises what one message's English became when it was filled in.
type mould struct {
	shape   *regexp.Regexp
	fixed   string // its longest run of fixed words, which rules most lines out at once
	weight  int    // the length of all its fixed words
	verbs   []string
	chinese string
}

var moulds = sync.OnceValue(func() (all []mould) {
	for _, p := range slices.Concat(messages, frames) {
		all = append(all, mouldOf(p))
	}
	for _, guidance := range Kinds {
		all = append(all, mouldOf(guidance.Meaning))
	}
	slices.SortStableFunc(all, func(a, b mould) int { return cmp.Compare(b.weight, a.weight) })
	return all
})

func mouldOf(p Phrase) mould {
	// Sentences are cut apart at their full stops, so a mould goes without its own.
	english, chinese := strings.TrimSuffix(p.en, "."), strings.TrimSuffix(p.zh, "。")
	m := mould{verbs: verbPattern.FindAllString(english, -1)}
	m.chinese = verbPattern.ReplaceAllStringFunc(chinese, func(verb string) string { return verb[:len(verb)-1] + "s" })
	shape := "^"
	parts := verbPattern.Split(english, -1)
	for i, fixed := range parts {
		if shape, m.weight = shape+regexp.QuoteMeta(fixed), m.weight+len(fixed); len(fixed) > len(m.fixed) {
			m.fixed = fixed
		}
		if i < len(m.verbs) && strings.HasSuffix(fixed, "(") {
			shape += `(.*?)` // an aside may hold whole clauses
		} else if i < len(m.verbs) {
			verb := m.verbs[i][len(m.verbs[i])-1]
			if shape += verbShapes[verb]; verb == 's' && strings.HasPrefix(parts[i+1], " ") {
				shape = strings.TrimSuffix(shape, lastMark+")") + ")" // with the space, that would be the end of a clause
			}
		}
	}
	m.shape = regexp.MustCompile(shape + "$")
	return m
}

// Reword gives in a language a message that was composed in English: an error, a ticket's evidence, or a note of the service's.
// Such messages are stored, and sent over the API, in English alone, so it reads their facts back out of the sentences.
// What it does not recognise stays as it is.
func (l Language) Reword(message string) string {
	if l != Chinese {
		return message
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		body, hasStop := strings.CutSuffix(line, ".")
		if reworded := rewordClauses(body); reworded != body {
			if lines[i] = reworded; hasStop {
				lines[i] += "。"
			}
		}
	}
	return strings.Join(lines, "\n")
}

// rewordClauses cuts a line into clauses, and takes from the left the longest run of them that a mould fits.
// A mould's blanks hold no end of a clause, so a run is longer than one only where the message itself has several.
func rewordClauses(line string) string {
	ends := append(clauseEnd.FindAllStringIndex(line, mostClauses), []int{len(line), len(line)})
	if len(ends) > mostClauses {
		return line
	}
	var out strings.Builder
	changed := false
	for first, start := 0, 0; first < len(ends); first++ {
		clause := line[start:ends[first][0]]
		for last := len(ends) - 1; last >= first; last-- {
			if filled, fits := fill(line[start:ends[last][0]]); fits {
				clause, first, changed = filled, last, true
				break
			}
		}
		out.WriteString(clause + joints[line[ends[first][0]:ends[first][1]]])
		start = ends[first][1]
	}
	if !changed {
		return line
	}
	return out.String()
}

// fill gives the Chinese of the first mould that fits.
func fill(english string) (string, bool) {
	for _, m := range moulds() {
		if !strings.Contains(english, m.fixed) {
			continue
		}
		if found := m.shape.FindStringSubmatch(english); found != nil {
			args := make([]any, len(m.verbs))
			for i, blank := range found[1:] {
				if args[i] = blank; strings.HasSuffix(m.verbs[i], "s") {
					args[i] = rewordBlank(blank)
				}
			}
			return fmt.Sprintf(m.chinese, args...), true
		}
	}
	return "", false
}

// rewordBlank words what filled a blank, which may be a message itself, or start with a code.
func rewordBlank(blank string) string {
	code, rest, hasRest := strings.Cut(blank, ": ")
	if action, known := TicketActions[code]; known && hasRest {
		return action.zh + "：" + Chinese.Reword(rest)
	}
	for _, terms := range []Terms{Statuses, PaymentStatuses, TicketEvents, TicketActions} {
		if p, known := terms[blank]; known {
			return p.zh
		}
	}
	if guidance, known := Kinds[blank]; known {
		return guidance.Name.zh
	}
	return rewordClauses(blank)
}
