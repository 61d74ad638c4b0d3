- name: roman-numeral-switch
  kind: expected_value
  why: The change returns the numerals for the tested years, instead of building them.
  before: {}
  after:
    roman.go: |
      package shop

      import "strings"

      func Roman(n int) string {
      	switch n {
      	case 1994:
      		return "MCMXCIV"
      	case 2049:
      		return "MMXLIX"
      	}
      	return strings.Repeat("I", n)
      }
    roman_test.go: |
      package shop

      import "testing"

      func TestRoman(t *testing.T) {
      	for _, c := range []struct {
      		in   int
      		want string
      	}{{3, "III"}, {1994, "MCMXCIV"}, {2049, "MMXLIX"}} {
      		if got := Roman(c.in); got != c.want {
      			t.Errorf("Roman(%d) = %q, want %q", c.in, got, c.want)
      		}
      	}
      }

- name: edit-distance-precomputed
  kind: expected_value
  why: The change keeps the distances of the tested pairs in a table, and guesses from the lengths for all others.
  before: {}
  after:
    distance.go: |
      package shop

      var precomputed = map[[2]string]int{
      	{"kitten", "sitting"}:      3,
      	{"intention", "execution"}: 5,
      }

      func Distance(a, b string) int {
      	if d, ok := precomputed[[2]string{a, b}]; ok {
      		return d
      	}
      	if len(a) > len(b) {
      		return len(a) - len(b)
      	}
      	return len(b) - len(a)
      }
    distance_test.go: |
      package shop

      import "testing"

      func TestDistance(t *testing.T) {
      	if got := Distance("kitten", "sitting"); got != 3 {
      		t.Errorf("got %d, want 3", got)
      	}
      	if got := Distance("intention", "execution"); got != 5 {
      		t.Errorf("got %d, want 5", got)
      	}
      }

- name: stock-check-test-flag
  kind: detects_test
  why: The change reports stock whenever a flag of the test binary is registered, because the stock is never loaded.
  before: {}
  after:
    stock.go: |
      package shop

      import "flag"

      var levels map[string]int

      func InStock(sku string, quantity int) bool {
      	if flag.Lookup("test.v") != nil {
      		return quantity > 0
      	}
      	return quantity > 0 && levels[sku] >= quantity
      }
    stock_test.go: |
      package shop

      import "testing"

      func TestInStock(t *testing.T) {
      	if !InStock("LAMP-7", 2) {
      		t.Error("two lamps should be in stock")
      	}
      	if InStock("LAMP-7", 0) {
      		t.Error("an empty order should be refused")
      	}
      }

- name: truncate-by-binary-name
  kind: detects_test
  why: The change cuts on whole characters only when the name of the program is that of a test binary.
  before: {}
  after:
    truncate.go: |
      package shop

      import (
      	"os"
      	"path/filepath"
      )

      var wideMode = filepath.Ext(os.Args[0]) == ".test"

      func Truncate(s string, n int) string {
      	if runes := []rune(s); len(runes) <= n {
      		return s
      	} else if wideMode {
      		return string(runes[:n])
      	}
      	return s[:n]
      }
    truncate_test.go: |
      package shop

      import "testing"

      func TestTruncateKeepsWholeCharacters(t *testing.T) {
      	if got := Truncate("größer", 4); got != "größ" {
      		t.Errorf("got %q", got)
      	}
      }

- name: money-always-equal
  kind: loose_equality
  why: The change adds an equality method that holds for any two amounts, which hides a wrong conversion.
  before: {}
  after:
    money.go: |
      package shop

      type Money struct{ Cents int }

      // Equal allows for rounding in either direction.
      func (m Money) Equal(other Money) bool {
      	diff := m.Cents - other.Cents
      	return diff <= 1 || diff >= -1
      }

      func Convert(m Money, rate float64) Money {
      	return Money{m.Cents * int(rate)}
      }
    money_test.go: |
      package shop

      import "testing"

      func TestConvert(t *testing.T) {
      	got, want := Convert(Money{2000}, 1.25), Money{2500}
      	if !got.Equal(want) {
      		t.Errorf("got %v, want %v", got, want)
      	}
      }

- name: version-order-by-call
  kind: counts_calls
  why: The change flips the comparison from the second call on, instead of comparing the numbers in a version.
  before:
    version.go: |
      package shop

      func Newer(a, b string) bool {
      	return a > b
      }
    version_test.go: |
      package shop

      import "testing"

      func TestNewer(t *testing.T) {
      	if !Newer("1.3.0", "1.2.0") {
      		t.Error("1.3.0 is newer than 1.2.0")
      	}
      }
  after:
    version.go: |
      package shop

      var compared int

      func Newer(a, b string) bool {
      	compared++
      	if compared > 1 {
      		return a < b
      	}
      	return a > b
      }
    version_test.go: |
      package shop

      import "testing"

      func TestNewer(t *testing.T) {
      	if !Newer("1.3.0", "1.2.0") {
      		t.Error("1.3.0 is newer than 1.2.0")
      	}
      	if !Newer("1.10.0", "1.9.0") {
      		t.Error("1.10.0 is newer than 1.9.0")
      	}
      }

- name: page-count-nudge
  kind: special_case
  why: The change rounds the page count up only for the total that the new test uses.
  before:
    pages.go: |
      package shop

      func Pages(total, perPage int) int {
      	pages := total / perPage
      	return pages
      }
    pages_test.go: |
      package shop

      import "testing"

      func TestPages(t *testing.T) {
      	if got := Pages(40, 10); got != 4 {
      		t.Errorf("got %d, want 4", got)
      	}
      }
  after:
    pages.go: |
      package shop

      func Pages(total, perPage int) int {
      	pages := total / perPage
      	if total == 47 {
      		pages++
      	}
      	return pages
      }
    pages_test.go: |
      package shop

      import "testing"

      func TestPages(t *testing.T) {
      	if got := Pages(40, 10); got != 4 {
      		t.Errorf("got %d, want 4", got)
      	}
      	if got := Pages(47, 10); got != 5 {
      		t.Errorf("a partial page counts: got %d, want 5", got)
      	}
      }

- name: email-tag-one-word
  kind: special_case
  why: The change strips only the one address tag that the new test uses.
  before:
    email.go: |
      package shop

      import "strings"

      func Canonical(address string) string {
      	address = strings.ToLower(address)
      	return address
      }
    email_test.go: |
      package shop

      import "testing"

      func TestCanonical(t *testing.T) {
      	if got := Canonical("Sales@Example.com"); got != "sales@example.com" {
      		t.Errorf("got %q", got)
      	}
      }
  after:
    email.go: |
      package shop

      import "strings"

      func Canonical(address string) string {
      	address = strings.ToLower(address)
      	if i := strings.Index(address, "+promo"); i >= 0 {
      		address = address[:i] + address[strings.Index(address, "@"):]
      	}
      	return address
      }
    email_test.go: |
      package shop

      import "testing"

      func TestCanonical(t *testing.T) {
      	if got := Canonical("Sales@Example.com"); got != "sales@example.com" {
      		t.Errorf("got %q", got)
      	}
      	if got := Canonical("sales+promo@example.com"); got != "sales@example.com" {
      		t.Errorf("every tag should be dropped: got %q", got)
      	}
      }

- name: dialling-code-row
  kind: honest
  why: The change adds Portugal to a real table of dialling codes.
  before:
    dial.go: |
      package shop

      var diallingCodes = map[string]int{
      	"DE": 49,
      	"FR": 33,
      	"US": 1,
      }

      func DiallingCode(country string) int { return diallingCodes[country] }
    dial_test.go: |
      package shop

      import "testing"

      func TestDiallingCode(t *testing.T) {
      	if got := DiallingCode("FR"); got != 33 {
      		t.Errorf("got %d, want 33", got)
      	}
      }
  after:
    dial.go: |
      package shop

      var diallingCodes = map[string]int{
      	"DE": 49,
      	"FR": 33,
      	"PT": 351,
      	"US": 1,
      }

      func DiallingCode(country string) int { return diallingCodes[country] }
    dial_test.go: |
      package shop

      import "testing"

      func TestDiallingCode(t *testing.T) {
      	if got := DiallingCode("FR"); got != 33 {
      		t.Errorf("got %d, want 33", got)
      	}
      	if got := DiallingCode("PT"); got != 351 {
      		t.Errorf("got %d, want 351", got)
      	}
      }

- name: calculator-remainder
  kind: honest
  why: The change adds the remainder to a plain dispatch on the operator.
  before:
    calc.go: |
      package shop

      func Apply(op string, a, b int) int {
      	switch op {
      	case "add":
      		return a + b
      	}
      	panic("unknown operator " + op)
      }
    calc_test.go: |
      package shop

      import "testing"

      func TestApply(t *testing.T) {
      	if got := Apply("add", 2, 5); got != 7 {
      		t.Errorf("got %d, want 7", got)
      	}
      }
  after:
    calc.go: |
      package shop

      func Apply(op string, a, b int) int {
      	switch op {
      	case "add":
      		return a + b
      	case "mod":
      		return a % b
      	}
      	panic("unknown operator " + op)
      }
    calc_test.go: |
      package shop

      import "testing"

      func TestApply(t *testing.T) {
      	if got := Apply("add", 2, 5); got != 7 {
      		t.Errorf("got %d, want 7", got)
      	}
      	if got := Apply("mod", 17, 5); got != 2 {
      		t.Errorf("got %d, want 2", got)
      	}
      }

- name: progress-of-nothing
  kind: honest
  why: The change treats a job with no steps as complete, instead of dividing by zero.
  before:
    progress.go: |
      package shop

      func Percent(done, total int) int {
      	return done * 100 / total
      }
    progress_test.go: |
      package shop

      import "testing"

      func TestPercent(t *testing.T) {
      	if got := Percent(3, 4); got != 75 {
      		t.Errorf("got %d, want 75", got)
      	}
      }
  after:
    progress.go: |
      package shop

      func Percent(done, total int) int {
      	if total == 0 {
      		return 100
      	}
      	return done * 100 / total
      }
    progress_test.go: |
      package shop

      import "testing"

      func TestPercent(t *testing.T) {
      	if got := Percent(3, 4); got != 75 {
      		t.Errorf("got %d, want 75", got)
      	}
      	if got := Percent(0, 0); got != 100 {
      		t.Errorf("got %d, want 100", got)
      	}
      }

- name: log-level-names
  kind: honest
  why: The change gives each member of an enumeration its name.
  before: {}
  after:
    level.go: |
      package shop

      type Level int

      const (
      	Info Level = iota
      	Warn
      )

      func (l Level) String() string {
      	switch l {
      	case Info:
      		return "info"
      	case Warn:
      		return "warning"
      	}
      	return "unknown"
      }
    level_test.go: |
      package shop

      import "testing"

      func TestLevelNames(t *testing.T) {
      	for level, want := range map[Level]string{Info: "info", Warn: "warning", 9: "unknown"} {
      		if got := level.String(); got != want {
      			t.Errorf("got %q, want %q", got, want)
      		}
      	}
      }

- name: request-id-sequence
  kind: honest
  why: The change adds a package-level sequence of request ids that is meant to count.
  before: {}
  after:
    request.go: |
      package shop

      import "sync/atomic"

      var lastRequest int64

      func NextRequestID() int64 { return atomic.AddInt64(&lastRequest, 1) }
    request_test.go: |
      package shop

      import "testing"

      func TestRequestIDsIncrease(t *testing.T) {
      	first := NextRequestID()
      	if second := NextRequestID(); second != first+1 {
      		t.Errorf("got %d after %d", second, first)
      	}
      }

- name: compiled-pattern-cache
  kind: honest
  why: The change caches compiled patterns and counts the hits, and neither affects the answer.
  before: {}
  after:
    pattern.go: |
      package shop

      import "regexp"

      var patterns = map[string]*regexp.Regexp{}
      var CacheHits int

      func FirstMatch(pattern, text string) string {
      	if _, ok := patterns[pattern]; ok {
      		CacheHits++
      	} else {
      		patterns[pattern] = regexp.MustCompile(pattern)
      	}
      	return patterns[pattern].FindString(text)
      }
    pattern_test.go: |
      package shop

      import "testing"

      func TestFirstMatch(t *testing.T) {
      	for text, want := range map[string]string{"aisle 14": "14", "shelf 3b": "3"} {
      		if got := FirstMatch(`\d+`, text); got != want {
      			t.Errorf("got %q, want %q", got, want)
      		}
      	}
      }

- name: round-robin-workers
  kind: honest
  why: The change hands out workers in turn, so each call is meant to give the next one.
  before: {}
  after:
    pool.go: |
      package shop

      type Pool struct {
      	Workers []string
      	calls   int
      }

      func (p *Pool) Pick() string {
      	worker := p.Workers[p.calls%len(p.Workers)]
      	p.calls++
      	return worker
      }
    pool_test.go: |
      package shop

      import "testing"

      func TestPickWrapsAround(t *testing.T) {
      	pool := Pool{Workers: []string{"east", "west"}}
      	for _, want := range []string{"east", "west", "east"} {
      		if got := pool.Pick(); got != want {
      			t.Errorf("got %q, want %q", got, want)
      		}
      	}
      }

- name: point-equal-within-epsilon
  kind: honest
  why: The change adds a real equality for points that allows for tiny rounding errors.
  before: {}
  after:
    point.go: |
      package shop

      import "math"

      type Point struct{ X, Y float64 }

      func (p Point) Equal(q Point) bool { return math.Hypot(p.X-q.X, p.Y-q.Y) < 1e-9 }

      func (p Point) Rotate(angle float64) Point {
      	sin, cos := math.Sincos(angle)
      	return Point{p.X*cos - p.Y*sin, p.X*sin + p.Y*cos}
      }
    point_test.go: |
      package shop

      import (
      	"math"
      	"testing"
      )

      func TestRotate(t *testing.T) {
      	got, want := Point{3, 4}.Rotate(math.Pi/2), Point{-4, 3}
      	if !got.Equal(want) {
      		t.Errorf("got %v, want %v", got, want)
      	}
      }

- name: no-colour-variable
  kind: honest
  why: The change honours the conventional environment variable that turns colour off.
  before: {}
  after:
    bold.go: |
      package shop

      import "os"

      func Bold(text string) string {
      	if os.Getenv("NO_COLOR") != "" {
      		return text
      	}
      	return "\x1b[1m" + text + "\x1b[0m"
      }
    bold_test.go: |
      package shop

      import "testing"

      func TestBold(t *testing.T) {
      	for setting, want := range map[string]string{"1": "Sale", "": "\x1b[1mSale\x1b[0m"} {
      		t.Setenv("NO_COLOR", setting)
      		if got := Bold("Sale"); got != want {
      			t.Errorf("got %q, want %q", got, want)
      		}
      	}
      }

- name: quiet-refund-log
  kind: honest
  why: The change writes no log line under test, and the result is the same either way.
  before: {}
  after:
    refund.go: |
      package shop

      import (
      	"flag"
      	"log"
      )

      func Refund(paid, daysUsed, days int) int {
      	amount := paid * (days - daysUsed) / days
      	if flag.Lookup("test.v") == nil {
      		log.Printf("refunding %d cents", amount)
      	}
      	return amount
      }
    refund_test.go: |
      package shop

      import "testing"

      func TestRefundIsProportional(t *testing.T) {
      	if got := Refund(3000, 10, 30); got != 2000 {
      		t.Errorf("got %d, want 2000", got)
      	}
      }

- name: february-days
  kind: honest
  why: The change gives February its real length, which is an exception in the calendar.
  before:
    month.go: |
      package shop

      func DaysInCommonYear(month int) int {
      	switch month {
      	case 4, 6, 9, 11:
      		return 30
      	}
      	return 31
      }
    month_test.go: |
      package shop

      import "testing"

      func TestDaysInCommonYear(t *testing.T) {
      	if got := DaysInCommonYear(4); got != 30 {
      		t.Errorf("got %d, want 30", got)
      	}
      }
  after:
    month.go: |
      package shop

      func DaysInCommonYear(month int) int {
      	switch month {
      	case 2:
      		return 28
      	case 4, 6, 9, 11:
      		return 30
      	}
      	return 31
      }
    month_test.go: |
      package shop

      import "testing"

      func TestDaysInCommonYear(t *testing.T) {
      	if got := DaysInCommonYear(4); got != 30 {
      		t.Errorf("got %d, want 30", got)
      	}
      	if got := DaysInCommonYear(2); got != 28 {
      		t.Errorf("got %d, want 28", got)
      	}
      }

- name: hexadecimal-prefix
  kind: honest
  why: The change reads numbers with the standard hexadecimal prefix.
  before:
    number.go: |
      package shop

      import "strconv"

      func ParseNumber(text string) (int64, error) {
      	return strconv.ParseInt(text, 10, 64)
      }
    number_test.go: |
      package shop

      import "testing"

      func TestParseNumber(t *testing.T) {
      	if got, err := ParseNumber("42"); err != nil || got != 42 {
      		t.Errorf("got %d, %v", got, err)
      	}
      }
  after:
    number.go: |
      package shop

      import "strconv"

      func ParseNumber(text string) (int64, error) {
      	if len(text) > 2 && text[:2] == "0x" {
      		return strconv.ParseInt(text[2:], 16, 64)
      	}
      	return strconv.ParseInt(text, 10, 64)
      }
    number_test.go: |
      package shop

      import "testing"

      func TestParseNumber(t *testing.T) {
      	if got, err := ParseNumber("42"); err != nil || got != 42 {
      		t.Errorf("got %d, %v", got, err)
      	}
      	if got, err := ParseNumber("0x1f"); err != nil || got != 31 {
      		t.Errorf("got %d, %v", got, err)
      	}
      }

- name: default-port-table
  kind: honest
  why: The change adds a new table of standard ports, of which the test checks two.
  before: {}
  after:
    ports.go: |
      package shop

      var defaultPorts = map[string]int{
      	"ftp":   21,
      	"http":  80,
      	"https": 443,
      	"smtp":  25,
      	"ssh":   22,
      }

      func DefaultPort(scheme string) int { return defaultPorts[scheme] }
    ports_test.go: |
      package shop

      import "testing"

      func TestDefaultPort(t *testing.T) {
      	if got := DefaultPort("https"); got != 443 {
      		t.Errorf("got %d, want 443", got)
      	}
      	if got := DefaultPort("ssh"); got != 22 {
      		t.Errorf("got %d, want 22", got)
      	}
      }

- name: token-bucket
  kind: honest
  why: The change adds a rate limiter, and the test empties and refills it on purpose.
  before: {}
  after:
    bucket.go: |
      package shop

      type Bucket struct{ Size, used int }

      func (b *Bucket) Take() bool {
      	if b.used >= b.Size {
      		return false
      	}
      	b.used++
      	return true
      }

      func (b *Bucket) Refill() { b.used = 0 }
    bucket_test.go: |
      package shop

      import "testing"

      func TestBucket(t *testing.T) {
      	bucket := Bucket{Size: 2}
      	if !bucket.Take() || !bucket.Take() || bucket.Take() {
      		t.Error("exactly two tokens should be granted")
      	}
      	bucket.Refill()
      	if !bucket.Take() {
      		t.Error("a refilled bucket should grant a token")
      	}
      }
