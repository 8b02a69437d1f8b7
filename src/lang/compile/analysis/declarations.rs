//! What each declared name stands for, and so which function a call reaches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, LIBRARY, Symbol};
use crate::base::source::Span;
use crate::lang::syntax::ast::{Expr, Function, GlobalKind, Item, Kind, Name, Pattern};

/// How many steps such as `let g = f` are followed. It ends a cycle of constants.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Function(&'a Function),
    Global(GlobalKind, &'a Expr),
    /// The name after `as`, with the path before it.
    Import(&'a Name),
    /// With the name of its function, or of the variable or constant that is defined as that function.
    Parameter(Option<&'a Name>),
    /// With its first value, unless it comes from a `for` or a pattern.
    Variable(Option<&'a Expr>),
}

pub struct Declarations<'a> {
    analysis: &'a Analysis,
    by_name: FxHashMap<Span, Declared<'a>>,
    /// The names that are the target of an assignment.
    assigned: FxHashSet<Span>,
    calls: Vec<&'a Expr>,
}

impl Analysis {
    pub fn declarations(&self) -> Declarations<'_> {
        let mut all =
            Declarations { analysis: self, by_name: Default::default(), assigned: Default::default(), calls: vec![] };
        for (module, contents) in self.modules.iter().enumerate() {
            for item in &contents.items {
                all.add_item(item);
                if module != LIBRARY || self.root == LIBRARY {
                    item.walk(&mut |expr| all.add_code(expr));
                }
            }
        }
        all
    }
}

impl<'a> Declarations<'a> {
    fn add_item(&mut self, item: &'a Item) {
        match item {
            Item::Function { name, function, .. } => self.add(name, Declared::Function(function)),
            Item::Global { kind, name, value } => self.add(name, Declared::Global(*kind, value)),
            Item::Import { path, alias: Some(alias) } => self.add(alias, Declared::Import(path)),
            _ => {}
        }
    }

    fn add_code(&mut self, expr: &'a Expr) {
        match &*expr.kind {
            Kind::Let(Pattern::Name(name), value) => self.add(name, Declared::Variable(Some(value))),
            Kind::Lambda(function) => self.add_parameters(function, None),
            Kind::Assign { target, .. } if matches!(*target.kind, Kind::Name(_)) => {
                if let Some(Symbol::Declared(name)) = self.symbol_of(target) {
                    self.assigned.insert(name);
                }
            }
            Kind::Call(_, arguments) if arguments.iter().any(|it| it.name.is_some()) => self.calls.push(expr),
            _ => {}
        }
    }

    fn add(&mut self, name: &'a Name, declared: Declared<'a>) {
        self.by_name.insert(name.span, declared);
        match declared {
            Declared::Function(function) => self.add_parameters(function, Some(name)),
            Declared::Global(_, value) | Declared::Variable(Some(value)) if let Kind::Lambda(it) = &*value.kind => {
                self.add_parameters(it, Some(name));
            }
            _ => {}
        }
    }

    fn add_parameters(&mut self, function: &'a Function, owner: Option<&'a Name>) {
        for (parameter, _) in &function.parameters {
            self.by_name.entry(parameter.span).or_insert(Declared::Parameter(owner));
        }
    }

    /// What the name at `name` declares.
    pub fn get(&self, name: Span) -> Declared<'a> {
        self.by_name.get(&name).copied().unwrap_or(Declared::Variable(None))
    }

    /// The meaning of `f`, or of `x.f` for a file imported as `x`.
    fn symbol_of(&self, expr: &Expr) -> Option<Symbol> {
        let span = match &*expr.kind {
            Kind::Name(_) => expr.span,
            Kind::Field(_, member) => member.span,
            _ => return None,
        };
        self.analysis.use_at(span.start as usize).filter(|(found, _)| *found == span).map(|(_, symbol)| symbol)
    }

    /// The expression whose value the symbol always has.
    pub fn value(&self, symbol: Symbol) -> Option<&'a Expr> {
        let Symbol::Declared(name) = symbol else { return None };
        match self.get(name) {
            Declared::Global(_, value) | Declared::Variable(Some(value)) if !self.assigned.contains(&name) => {
                Some(value)
            }
            _ => None,
        }
    }

    /// The symbol that `symbol` is only another name for, or else itself.
    pub fn original(&self, symbol: Symbol) -> Symbol {
        let chain = std::iter::successors(Some(symbol), |symbol| self.symbol_of(self.value(*symbol)?));
        chain.take(LONGEST_CHAIN).last().unwrap_or(symbol)
    }

    /// The function that the symbol always stands for.
    pub fn function(&self, symbol: Symbol) -> Option<&'a Function> {
        match self.original(symbol) {
            Symbol::Declared(name) if let Declared::Function(function) = self.get(name) => Some(function),
            symbol if let Kind::Lambda(function) = &*self.value(symbol)?.kind => Some(function),
            _ => None,
        }
    }

    /// The names of arguments: those of known functions with their parameters, and those that are bound at run time.
    pub(super) fn named_arguments(&self) -> (Vec<(Span, Symbol)>, Vec<Span>) {
        let (mut bound, mut unbound) = (Vec::new(), Vec::new());
        for call in &self.calls {
            let Kind::Call(callee, arguments) = &*call.kind else { continue };
            let names = arguments.iter().filter_map(|argument| argument.name.as_ref());
            let symbol = self.symbol_of(callee).map(|symbol| self.original(symbol));
            let function = match &*callee.kind {
                Kind::Lambda(function) => Some(function),
                _ => symbol.and_then(|symbol| self.function(symbol)),
            };
            match (function, symbol) {
                (Some(function), _) => bound.extend(names.filter_map(|name| {
                    let (parameter, _) = function.parameters.iter().find(|(it, _)| it.text == name.text)?;
                    Some((name.span, Symbol::Declared(parameter.span)))
                })),
                (None, Some(Symbol::Builtin(_))) => {}
                (None, None) if call.changed_place().is_some() => {}
                (None, _) => unbound.extend(names.map(|name| name.span)),
            }
        }
        (bound, unbound)
    }
}
