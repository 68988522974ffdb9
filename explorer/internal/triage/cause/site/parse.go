package site

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
)

// Parse returns the sites of a file. One that does not parse has none.
func Parse(text []byte) (table Table) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	all := scan(positions.File(file.FileStart), text)
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body != nil {
				w := newWalker(all, nameOf(decl))
				w.block(decl.Body.List, scope{function: newFunction(decl.Recv, decl.Type, decl.Body)})
				table = append(table, w.finish()...)
			}
		case *ast.GenDecl:
			for _, spec := range nodesOf[*ast.ValueSpec](whole(decl)) {
				w := newWalker(all, spec.Names[0].Name)
				w.add(whole(spec), scope{function: &function{}})
				table = append(table, w.finish()...)
			}
		}
	}
	return table
}

// nameOf returns "Name" or "Receiver.Name".
func nameOf(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return decl.Name.Name
	}
	receiver := whole(decl.Recv.List[0].Type).variables()
	if len(receiver) == 0 {
		return decl.Name.Name
	}
	return receiver[0] + "." + decl.Name.Name
}

// A walker collects the sites of one top-level declaration.
type walker struct {
	words words
	name  string
	sites Table
	// alike counts the sites that have each description, and formats holds the calls that have each format.
	alike   map[string]int
	formats map[string][]*Call
}

func newWalker(all words, name string) *walker {
	return &walker{words: all, name: name, alike: map[string]int{}, formats: map[string][]*Call{}}
}

func (w *walker) finish() Table {
	for _, calls := range w.formats {
		calls[0].UniqueFormat = len(calls) == 1
	}
	return w.sites
}

// A scope is what is known on the way to a statement.
type scope struct {
	*function
	// guard describes the nearest if or case.
	guard string
	// setBy has the statement that last set each variable, of those that are certain to have run.
	setBy map[string]span
	locks int
}

// inner returns a copy whose assignments do not show in s.
func (s scope) inner() scope {
	setBy := map[string]span{}
	maps.Copy(setBy, s.setBy)
	s.setBy = setBy
	return s
}

// under returns the scope of what a guard lets through.
func (s scope) under(guard string) scope {
	s.guard = guard
	return s
}

// pass takes note of what a statement does.
func (s *scope) pass(statement ast.Stmt) {
	for _, name := range assignedBy(statement) {
		s.setBy[name] = whole(statement)
	}
	call := callStatement(statement)
	if call == nil {
		return
	}
	switch calleeName(call) {
	case "Lock", "RLock":
		s.locks++
	case "Unlock", "RUnlock":
		s.locks = max(0, s.locks-1)
	}
}

func callStatement(statement ast.Node) *ast.CallExpr {
	expression, ok := statement.(*ast.ExprStmt)
	if !ok {
		return nil
	}
	call, _ := expression.X.(*ast.CallExpr)
	return call
}

func (w *walker) block(statements []ast.Stmt, in scope) {
	in = in.inner()
	for _, statement := range statements {
		w.statement(statement, &in)
	}
}

func (w *walker) statement(statement ast.Stmt, in *scope) {
	switch s := statement.(type) {
	case *ast.BlockStmt:
		w.block(s.List, *in)
	case *ast.LabeledStmt:
		w.statement(s.Stmt, in)
	case *ast.IfStmt:
		guard, inside := w.header(s, s.Init, s.Body, *in)
		w.block(s.Body.List, inside.under(guard))
		if s.Else != nil {
			w.block([]ast.Stmt{s.Else}, inside.under("else "+guard))
		}
	case *ast.ForStmt:
		_, inside := w.header(s, s.Init, s.Body, *in)
		w.block(s.Body.List, inside)
	case *ast.RangeStmt:
		_, inside := w.header(s, nil, s.Body, *in)
		w.block(s.Body.List, inside)
	case *ast.SwitchStmt:
		w.cases(s, s.Init, s.Body, *in)
	case *ast.TypeSwitchStmt:
		w.cases(s, s.Init, s.Body, *in)
	case *ast.SelectStmt:
		w.cases(s, nil, s.Body, *in)
	default:
		w.add(whole(s), *in)
		in.pass(s)
	}
}

// header adds the site of a compound statement. It returns its description and the scope of its body.
func (w *walker) header(statement, init ast.Stmt, body *ast.BlockStmt, in scope) (string, scope) {
	header := upTo(statement, body.Pos())
	w.add(header, in)
	description := w.words.of(header).text()
	if header.onlyNames() {
		description += w.origin(header.variables(), in)
	}
	inside := in.inner()
	inside.pass(init)
	return description, inside
}

func (w *walker) cases(statement, init ast.Stmt, body *ast.BlockStmt, in scope) {
	guard, inside := w.header(statement, init, body, in)
	for _, clause := range body.List {
		var label span
		var statements []ast.Stmt
		switch c := clause.(type) {
		case *ast.CaseClause:
			label, statements = upTo(c, c.Colon), c.Body
		case *ast.CommClause:
			label, statements = upTo(c, c.Colon), c.Body
		}
		w.add(label, inside.under(guard))
		w.block(statements, inside.under(guard+w.words.of(label).text()))
	}
}

// origin returns the text of the last statement that set one of the variables.
func (w *walker) origin(variables []string, in scope) string {
	var last span
	for _, name := range variables {
		if in.setBy[name].from > last.from {
			last = in.setBy[name]
		}
	}
	if last.node == nil {
		return ""
	}
	return "after " + w.words.of(last).text()
}

// subject says more of a statement that says little by itself, such as "must(t, err)" or "select".
func (w *walker) subject(s span, in scope) string {
	choice, ok := s.node.(*ast.SelectStmt)
	if ok && len(choice.Body.List) > 0 {
		first := choice.Body.List[0].(*ast.CommClause)
		return w.words.of(upTo(first, first.Colon)).text()
	}
	call := callStatement(s.node)
	if call == nil {
		return ""
	}
	var variables []string
	for _, argument := range call.Args {
		if !whole(argument).onlyNames() {
			return ""
		}
		variables = append(variables, whole(argument).variables()...)
	}
	return w.origin(variables, in)
}

// add adds a site, and then those of its closures.
func (w *walker) add(s span, in scope) {
	own := w.words.of(s)
	description := fmt.Sprintf("%q", []string{w.name, own.text(), in.guard, w.subject(s, in)})
	w.alike[description]++
	sum := sha256.Sum256(fmt.Append(nil, description, w.alike[description]))
	w.sites = append(w.sites, Site{
		Key:       fmt.Sprintf("%x", sum[:6]),
		Lines:     own.lines(),
		Calls:     w.calls(s, in),
		InHelper:  in.helper,
		HoldsLock: in.locks > 0,
	})
	for _, closure := range s.closures() {
		w.block(closure.Body.List, scope{function: newFunction(nil, closure.Type, closure.Body)})
	}
}

func (w *walker) calls(s span, in scope) []Call {
	expressions := s.calls()
	calls := slices.Grow([]Call(nil), len(expressions)) // so that pointers into it stay good
	for i, call := range expressions {
		calls = append(calls, Call{Name: calleeName(call), Relays: in.relays(call)})
		format := in.format(call)
		if format != nil {
			text := w.words.of(whole(format)).text()
			w.formats[text] = append(w.formats[text], &calls[i])
		}
	}
	return calls
}
