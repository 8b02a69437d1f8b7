//! The syntax tree. Statements are expressions whose value is `none`.

use crate::base::source::Span;
use crate::base::units::Dimension;
pub use crate::lang::vocabulary::{Declaration, GlobalKind, Operator, Supervision};

/// How deep a tree may be, counting each operator of a chain. It bounds all recursion over trees.
pub const MAX_NESTING: u32 = 2000;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Item {
    Import {
        path: Name,
        alias: Option<Name>,
    },
    Global {
        kind: GlobalKind,
        name: Name,
        value: Expr,
    },
    Function {
        name: Name,
        function: Function,
        span: Span,
    },
    Topology {
        name: Option<Name>,
        body: Expr,
        keyword: Span,
    },
    Program {
        body: Expr,
        keyword: Span,
    },
    /// A statement outside every block, which is parsed only to say where it belongs.
    Stray(Expr),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Box<Kind>,
    pub span: Span,
    depth: u32,
    /// Whether evaluating this expression may change a variable of the enclosing function.
    pub assigns: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// Code that could not be parsed. Its error has been reported.
    Invalid,
    TooDeep,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Quantity(Dimension, f64),
    Text(String),
    Interpolation(Vec<Expr>),
    Name(String),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Record(Vec<(Name, Expr)>),
    /// It makes a map if it has a key, and else a list.
    Comprehension {
        key: Option<Expr>,
        item: Expr,
        clauses: Vec<Clause>,
    },
    Lambda(Function),
    Negate(Expr),
    Not(Expr),
    Binary(Operator, Expr, Expr),
    And(Expr, Expr),
    Or(Expr, Expr),
    Index(Expr, Expr),
    Field(Expr, Name),
    Call(Expr, Vec<Argument>),
    Block(Vec<Expr>),
    If {
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    },

    Let(Pattern, Expr),
    Assign {
        target: Expr,
        operator: Option<Operator>,
        value: Expr,
    },
    For {
        pattern: Pattern,
        items: Expr,
        body: Expr,
    },
    /// A `while`, or a `loop` if it has no condition.
    While {
        condition: Option<Expr>,
        body: Expr,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Assert(Expr, Option<Expr>),
    /// `fn name` inside a block, which is parsed only to say what to write instead.
    NestedFunction(Name),

    Send {
        value: Option<Expr>,
        to: Expr,
        clauses: Vec<(Name, Expr)>,
    },
    Recv {
        whole_message: bool,
        clauses: Vec<(Name, Expr)>,
    },
    Compute(Expr),
    Sleep(Expr),
    Measure(Expr),
    Async(Expr),
    Await(Expr),
    Within(Expr, Expr),
    Isolated(Expr),
    Barrier(Option<Expr>),
    Supervised {
        kind: Supervision,
        using: Option<Expr>,
        body: Expr,
    },
    Eureka(Option<Expr>),

    Site(Path, Expr),
    Declare {
        kind: Declaration,
        paths: Vec<Path>,
        properties: Vec<(Name, Expr)>,
    },
    Schedule {
        repeats: bool,
        time: Expr,
        body: Expr,
    },
}

/// A name in a topology, such as `purdue.nodes[3]`.
#[derive(Clone, Debug)]
pub struct Path {
    pub segments: Vec<(Name, Vec<Expr>)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Pattern, Expr),
    If(Expr),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(Name),
    List { parts: Vec<Pattern>, span: Span, depth: u32 },
}

/// The methods, all of which change the variable they are called on.
pub const METHODS: [&str; 4] = ["push", "pop", "insert", "remove"];

impl Item {
    /// Its name, or else what it is known by: its keyword, its path, or all of it.
    pub fn name_span(&self) -> Span {
        match self {
            Item::Function { name, .. } | Item::Global { name, .. } | Item::Import { path: name, .. } => name.span,
            Item::Topology { name: Some(name), .. } => name.span,
            Item::Topology { keyword, .. } | Item::Program { keyword, .. } => *keyword,
            Item::Stray(statement) => statement.span,
        }
    }

    /// Visits every expression in the item.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        match self {
            Item::Function { function, .. } => function.code().for_each(|code| code.walk(visit)),
            Item::Global { value: code, .. } | Item::Stray(code) => code.walk(visit),
            Item::Topology { body, .. } | Item::Program { body, .. } => body.walk(visit),
            Item::Import { .. } => {}
        }
    }
}

impl Function {
    /// The parameters' defaults, and the body.
    pub fn code(&self) -> impl Iterator<Item = &Expr> {
        self.parameters.iter().flat_map(|(_, default)| default).chain([&self.body])
    }
}

impl Pattern {
    pub fn list(parts: Vec<Pattern>, span: Span) -> Pattern {
        let depth = 1 + parts.iter().map(Pattern::depth).max().unwrap_or(0);
        // The enclosing statement is rejected for its depth. Drop the parts now, while that cannot overflow the stack.
        Pattern::List { parts: if depth > MAX_NESTING { Vec::new() } else { parts }, span, depth }
    }

    fn depth(&self) -> u32 {
        match self {
            Pattern::Name(_) => 0,
            Pattern::List { depth, .. } => *depth,
        }
    }
}

impl Path {
    pub fn indices(&self) -> impl Iterator<Item = &Expr> {
        self.segments.iter().flat_map(|(_, indices)| indices)
    }
}

impl Expr {
    pub fn new(start: usize, kind: Kind, end: usize) -> Expr {
        let mut expr = Expr { kind: Box::new(kind), span: Span::new(start, end), depth: 0, assigns: false };
        let (mut depth, mut assigns) = (expr.pattern_depth(), expr.changed_place().is_some());
        expr.for_each_child(&mut |child| {
            depth = depth.max(child.depth);
            assigns |= child.assigns;
        });
        (expr.depth, expr.assigns) = (depth + 1, assigns);
        if expr.depth > MAX_NESTING {
            (*expr.kind, expr.depth) = (Kind::TooDeep, 0);
        }
        expr
    }

    fn pattern_depth(&self) -> u32 {
        match &*self.kind {
            Kind::Let(pattern, _) | Kind::For { pattern, .. } => pattern.depth(),
            Kind::Comprehension { clauses, .. } => clauses.iter().fold(0, |depth, clause| match clause {
                Clause::For(pattern, _) => depth.max(pattern.depth()) + 1,
                Clause::If(_) => depth + 1,
            }),
            _ => 0,
        }
    }

    /// The target of this expression, if it is itself an assignment or a mutating method call.
    pub fn changed_place(&self) -> Option<&Expr> {
        match &*self.kind {
            Kind::Assign { target, .. } => Some(target),
            Kind::Call(callee, _) => match &*callee.kind {
                Kind::Field(receiver, method) if METHODS.contains(&method.text.as_str()) => Some(receiver),
                _ => None,
            },
            _ => None,
        }
    }

    /// The `x` of `x[i].f`.
    pub fn root_name(&self) -> Option<&str> {
        match &*self.kind {
            Kind::Name(name) => Some(name),
            Kind::Index(inner, _) | Kind::Field(inner, _) => inner.root_name(),
            _ => None,
        }
    }

    /// Whether evaluating this expression may run statements or a function, or wait and so let other tasks run.
    pub fn has_effects(&self) -> bool {
        use Kind::*;
        let mut acts = false;
        self.walk(&mut |inner| {
            acts |= matches!(*inner.kind, Invalid | TooDeep | Call(..) | Block(_) | Async(_) | Await(_));
            acts |= matches!(*inner.kind, Send { .. } | Recv { .. } | Compute(_) | Sleep(_) | Barrier(_));
        });
        acts
    }

    /// Visits this expression and everything inside it.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    fn for_each_child<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        use Kind::*;
        let values = |fields: &'e [(self::Name, Expr)]| fields.iter().map(|(_, value)| value);
        match &*self.kind {
            Invalid | TooDeep | None | Bool(_) | Int(_) | Float(_) | Quantity(..) | Text(_) | Name(_) => {}
            Break | Continue | NestedFunction(_) => {}
            Interpolation(items) | List(items) | Block(items) => items.iter().for_each(visit),
            Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Record(fields) | Recv { clauses: fields, .. } => values(fields).for_each(visit),
            Comprehension { key, item, clauses } => {
                let sources = clauses.iter().map(|(Clause::For(_, expr) | Clause::If(expr))| expr);
                sources.chain(key).chain([item]).for_each(visit)
            }
            Lambda(function) => function.code().for_each(visit),
            Negate(a) | Not(a) | Field(a, _) | Let(_, a) | Compute(a) | Sleep(a) => visit(a),
            Measure(a) | Async(a) | Await(a) | Isolated(a) => visit(a),
            Binary(_, a, b) | And(a, b) | Or(a, b) | Index(a, b) | Within(a, b) => [a, b].into_iter().for_each(visit),
            Assign { target: a, value: b, .. } | For { items: a, body: b, .. } | Schedule { time: a, body: b, .. } => {
                [a, b].into_iter().for_each(visit)
            }
            Call(callee, arguments) => [callee].into_iter().chain(arguments.iter().map(|a| &a.value)).for_each(visit),
            If { condition, then, otherwise } => [condition, then].into_iter().chain(otherwise).for_each(visit),
            While { condition: a, body: b } | Supervised { using: a, body: b, .. } | Assert(b, a) => {
                a.iter().chain([b]).for_each(visit)
            }
            Return(a) | Barrier(a) | Eureka(a) => a.iter().for_each(visit),
            Send { value, to, clauses } => value.iter().chain([to]).chain(values(clauses)).for_each(visit),
            Site(path, body) => path.indices().chain([body]).for_each(visit),
            Declare { paths, properties, .. } => {
                paths.iter().flat_map(Path::indices).chain(values(properties)).for_each(visit)
            }
        }
    }
}
