package vm

import (
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	maxNesting = 1000
	// The compiler searches a function's constants one by one for each use. Work
	// counts those comparisons, and a function counts for the memory it takes.
	maxWork      = 80_000_000
	functionWork = 20_000
	bytesPerWork = 128 // of two constants of one length
)

// rewriter changes a syntax tree so that it calls a hook wherever gopher-lua
// would give a wrong value or do unmetered work, and avoids the forms that
// gopher-lua compiles wrongly. Its temporaries have names that no script can spell.
type rewriter struct {
	name string
	err  error

	depth, work int
	constants   map[string]int // positions in the current function
	lengths     map[int]int    // how many constants have each length
	functions   int
}

func (r *rewriter) fail(at ast.PositionHolder, message string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, at.Line(), message)
	}
}

// descend reports whether the rewriter may go into a node. If so, the caller must ascend.
func (r *rewriter) descend(node ast.PositionHolder) bool {
	switch {
	case r.depth >= maxNesting:
		r.fail(node, "chunk has too many syntax levels")
	case r.work > maxWork:
		r.fail(node, "script has too many constants or functions for fakestash: pass data in ARGV")
	case r.err == nil:
		r.depth++
	}
	return r.err == nil
}

func (r *rewriter) ascend() { r.depth-- }

func (r *rewriter) constant(text string) {
	position, known := r.constants[text]
	if !known {
		position = len(r.constants)
		r.constants[text] = position
		r.lengths[len(text)]++
	}
	r.work += position + min(position, r.lengths[len(text)])*(len(text)/bytesPerWork)
}

// at gives a new node the line of another.
func at[N ast.PositionHolder](origin ast.PositionHolder, node N) N {
	node.SetLine(origin.Line())
	return node
}

func (r *rewriter) call(origin ast.PositionHolder, h hook, args ...ast.Expr) *ast.FuncCallExpr {
	r.constant(hookNames[h])
	return at(origin, &ast.FuncCallExpr{Func: at(origin, &ast.StringExpr{Value: hookNames[h]}), Args: args, AdjustRet: true})
}

func (r *rewriter) integer(origin ast.PositionHolder, n int) ast.Expr {
	return r.expr(at(origin, &ast.NumberExpr{Value: strconv.Itoa(n)}))
}

func local(origin ast.PositionHolder, names []string, values ...ast.Expr) ast.Stmt {
	return at(origin, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func scope(origin ast.PositionHolder, body ...ast.Stmt) ast.Stmt {
	return at(origin, &ast.DoBlockStmt{Stmts: body})
}

func (r *rewriter) block(body []ast.Stmt) []ast.Stmt {
	for i, s := range body {
		if r.descend(s) {
			body[i] = r.stmt(s)
			r.ascend()
		}
	}
	return body
}

func (r *rewriter) stmt(s ast.Stmt) ast.Stmt {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return r.assign(s, r.targets(s.Lhs), r.exprs(s.Rhs))
	case *ast.LocalAssignStmt:
		// The compiler takes `local f = function` for `local function f`, whose body
		// sees f. Only the second has a last line, and a spare value tells them apart.
		r.exprs(s.Exprs)
		if len(s.Exprs) == 1 && s.LastLine() == 0 {
			if _, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
				s.Exprs = append(s.Exprs, at(s, &ast.NilExpr{}))
			}
		}
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = at(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: at(s, &ast.StringExpr{Value: s.Name.Method})})
			s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
		}
		return r.assign(s, []ast.Expr{r.expr(target)}, []ast.Expr{r.expr(s.Func)})
	case *ast.FuncCallStmt:
		s.Expr = r.expr(s.Expr)
	case *ast.DoBlockStmt:
		r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition = r.expr(s.Condition)
		s.Then = r.block(s.Then)
		s.Else = r.block(s.Else)
	case *ast.ReturnStmt:
		r.exprs(s.Exprs)
	case *ast.WhileStmt:
		// The condition moves into the body, so that r.loop can put a statement before it.
		exit := at(s, &ast.IfStmt{Condition: at(s, &ast.UnaryNotOpExpr{Expr: s.Condition}), Then: []ast.Stmt{at(s, &ast.BreakStmt{})}})
		s.Condition = at(s, &ast.TrueExpr{})
		s.Stmts = slices.Insert(s.Stmts, 0, ast.Stmt(exit))
		return r.loop(s, &s.Stmts)
	case *ast.RepeatStmt:
		s.Condition = r.expr(s.Condition)
		return r.loop(s, &s.Stmts)
	case *ast.NumberForStmt:
		for _, bound := range []*ast.Expr{&s.Init, &s.Limit, &s.Step} {
			if *bound != nil {
				*bound = r.unlessNumber(hookForNumber, r.expr(*bound))
			}
		}
		return r.loop(s, &s.Stmts)
	case *ast.GenericForStmt:
		// The compiler leaves the control value unset unless a single call gives the iterator, the state
		// and that value. So any other list goes through a call that returns its arguments.
		r.exprs(s.Exprs)
		if len(s.Exprs) > 1 || !isMultiple(s.Exprs[0]) {
			pass := r.call(s, hookPass, s.Exprs...)
			s.Exprs = []ast.Expr{pass}
			pass.AdjustRet = false
		}
		return r.loop(s, &s.Stmts)
	case *ast.GotoStmt, *ast.LabelStmt:
		r.fail(s, "Lua 5.1 has no goto")
	}
	return s
}

func (r *rewriter) loop(s ast.Stmt, body *[]ast.Stmt) ast.Stmt {
	functions := r.functions
	r.block(*body)
	if _, counted := s.(*ast.NumberForStmt); !counted {
		// The compiler misreads a jump back to another jump, so none may open a loop.
		*body = slices.Insert(*body, 0, scope(s, local(s, []string{"(start)"})))
	}
	if r.functions == functions {
		return s
	}
	// A break does not close the locals that closures captured in inner blocks.
	// Leaving a block with a captured local of its own closes them all.
	r.work += functionWork
	use := at(s, &ast.ReturnStmt{Exprs: []ast.Expr{at(s, &ast.IdentExpr{Value: "(close)"})}})
	capture := at(s, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{use}})
	return scope(s, local(s, []string{"(close)"}, capture), s)
}

// assign evaluates into temporaries first, because the compiler writes to a
// local while later parts of the statement still need its old value.
func (r *rewriter) assign(s ast.Stmt, targets, values []ast.Expr) ast.Stmt {
	if len(targets) == 1 && len(values) == 1 {
		_, isField := targets[0].(*ast.AttrGetExpr)
		_, isArithmetic := values[0].(*ast.ArithmeticOpExpr)
		if isField || isArithmetic || isLiteral(values[0]) {
			return r.store(s, targets[0], values[0])
		}
	}
	var names []string
	var held []ast.Expr
	temporary := func() ast.Expr {
		names = append(names, "("+strconv.Itoa(len(names))+")")
		return at(s, &ast.IdentExpr{Value: names[len(names)-1]})
	}
	for _, target := range targets {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			held = append(held, field.Object, field.Key)
			field.Object, field.Key = temporary(), temporary()
		}
	}
	var body []ast.Stmt
	for _, target := range targets {
		body = append(body, r.store(s, target, temporary()))
	}
	body = append(body, local(s, names, append(held, values...)...))
	slices.Reverse(body) // Lua assigns from the right
	return scope(s, body...)
}

func (r *rewriter) store(s ast.Stmt, target, value ast.Expr) ast.Stmt {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		return at(s, &ast.FuncCallStmt{Expr: r.call(s, hookSet, field.Object, field.Key, single(value))})
	}
	return at(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})
}

// targets rewrites the parts of what is assigned to.
func (r *rewriter) targets(list []ast.Expr) []ast.Expr {
	for _, target := range list {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			field.Object, field.Key = r.expr(field.Object), r.expr(field.Key)
		} else {
			r.expr(target)
		}
	}
	return list
}

func (r *rewriter) exprs(list []ast.Expr) []ast.Expr {
	for i, e := range list {
		list[i] = r.expr(e)
	}
	return list
}

func (r *rewriter) expr(e ast.Expr) ast.Expr {
	if e == nil || !r.descend(e) {
		return e
	}
	defer r.ascend()
	switch e := e.(type) {
	case *ast.NumberExpr:
		f, ok := ParseNumber(e.Value)
		if !ok {
			r.fail(e, fmt.Sprintf("malformed number near '%.40s'", e.Value))
		}
		e.Value = strconv.FormatFloat(f, 'e', -1, 64) // the compiler reads 0010 as octal
		r.constant(e.Value)
	case *ast.StringExpr:
		r.constant(e.Value)
	case *ast.IdentExpr:
		r.constant(e.Value)
	case *ast.AttrGetExpr:
		e.Object, e.Key = r.expr(e.Object), r.expr(e.Key)
		if mayBeFar(e.Key) {
			return r.call(e, hookGet, e.Object, single(e.Key))
		}
	case *ast.FuncCallExpr:
		r.constant(e.Method)
		e.Func = r.expr(e.Func)
		e.Receiver = r.expr(e.Receiver)
		e.Args = r.exprs(e.Args)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
		if e.Operator != "==" && e.Operator != "~=" && !isLiteral(e.Lhs) && !isNumber(e.Lhs) {
			e.Rhs = r.unlessNumber(hookChargeOperand, e.Rhs)
		}
	case *ast.ArithmeticOpExpr:
		r.work += r.depth // each level tries to fold all those below it
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
		if e.Operator == "%" {
			return r.call(e, hookModulo, e.Lhs, single(e.Rhs))
		}
	case *ast.StringConcatOpExpr:
		parts := []ast.Expr{e.Lhs, e.Rhs}
		for rest, ok := e.Rhs.(*ast.StringConcatOpExpr); ok; rest, ok = rest.Rhs.(*ast.StringConcatOpExpr) {
			parts = append(parts[:len(parts)-1], rest.Lhs, rest.Rhs)
		}
		single(parts[len(parts)-1])
		return r.call(e, hookConcat, r.exprs(parts)...)
	case *ast.UnaryMinusOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.FunctionExpr:
		outer := r.constants
		r.constants = map[string]int{}
		r.functions++
		r.work += functionWork
		r.block(e.Stmts)
		r.constants = outer
	}
	return e
}

// table keeps a constructor to what the compiler gets right. It stores items in
// batches, and miscounts when a key or a call's results follow a full batch.
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	var rest []ast.Expr
	n := len(e.Fields) - 1
	if n >= 0 && e.Fields[n].Key == nil && isMultiple(e.Fields[n].Value) {
		rest = []ast.Expr{e.Fields[n].Value}
		e.Fields = e.Fields[:n]
	}
	var items []*ast.Field
	for _, field := range e.Fields {
		field.Value = single(r.expr(field.Value))
		if field.Key == nil {
			items = append(items, field)
			continue
		}
		field.Key = r.expr(field.Key)
		if !isString(field.Key) {
			field.Key = r.call(e, hookKey, single(field.Key))
		}
	}
	const maxBatches = 511
	keys := len(e.Fields) - len(items)
	if keys > 0 && len(items) >= lua.FieldsPerFlush || len(items) > maxBatches*lua.FieldsPerFlush {
		for i, item := range items {
			item.Key = r.integer(e, i+1)
		}
	}
	args := []ast.Expr{e, r.integer(e, TableSteps+keys*keySteps), r.integer(e, len(items))}
	return r.call(e, hookTable, append(args, r.exprs(rest)...)...)
}

func (r *rewriter) unlessNumber(h hook, e ast.Expr) ast.Expr {
	if isNumber(e) {
		return e
	}
	return r.call(e, h, single(e))
}

// single cuts a call or ... to one value.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// isNumber reports whether e gives a number, metamethods aside.
func isNumber(e ast.Expr) bool {
	switch e.(type) {
	case *ast.NumberExpr, *ast.ArithmeticOpExpr, *ast.UnaryLenOpExpr, *ast.UnaryMinusOpExpr:
		return true
	}
	return false
}

// mayBeFar reports whether a key may turn out to be a far index.
func mayBeFar(key ast.Expr) bool {
	if number, ok := key.(*ast.NumberExpr); ok {
		f, _ := ParseNumber(number.Value)
		return f > nearIndex
	}
	return !isString(key)
}

func isString(e ast.Expr) bool {
	_, ok := e.(*ast.StringExpr)
	return ok
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(ast.ConstExpr)
	return ok
}
