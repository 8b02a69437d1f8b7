//! The questions for which an analysis asks the compiler again: the names in scope, and the code of a constant.

use indexmap::IndexMap;

use super::{Analysis, Global, LIBRARY, Symbol, Unit};
use crate::base::source::Span;
use crate::lang::builtins::{self, Action, Service};
use crate::lang::compile::globals::Defined;
use crate::lang::compile::verified;
use crate::lang::ir::Code;
use crate::lang::syntax::ast::Expr;
use crate::lang::value::Callee;

/// Why a constant is not worth running.
pub enum Unevaluable {
    HasErrors,
    ReadsFiles,
}

impl Analysis {
    fn unit(&self) -> Unit<'_> {
        let mut unit = Unit::new(&self.modules, self.sources.clone(), Vec::new(), &[]);
        unit.errors.clear();
        unit
    }

    /// What each name means at the subject's cursor. Local variables come first, the innermost before the others.
    pub fn names_in_scope(&self) -> IndexMap<String, Symbol> {
        let locals = self.in_scope.iter().rev().map(|(name, declared)| (name.clone(), Symbol::Declared(*declared)));
        let (mut names, unit) = (IndexMap::from_iter(locals), self.unit());
        for name in unit.visible_names(self.root) {
            let global = unit.resolve(self.root, name).ok().flatten();
            if let Some(symbol) = global.and_then(|global| unit.symbol(self.root, name, global)) {
                names.entry(name.to_string()).or_insert(symbol);
            }
        }
        names
    }

    /// The names that may follow `x.`, if the symbol is a file imported as `x`.
    pub fn members(&self, symbol: Symbol) -> Option<IndexMap<String, Symbol>> {
        let mut imports = self.modules[self.root].imports.iter();
        let (module, _) = imports.find(|(_, it)| it.as_ref().is_some_and(|it| Symbol::Declared(it.span) == symbol))?;
        let unit = self.unit();
        let member =
            |name: &str| Some((name.into(), unit.symbol(*module, name, unit.globals.exported(*module, name)?)?));
        Some(unit.globals.exported_names(*module).filter_map(member).collect())
    }

    /// The code of the constant declared at `name`, which has slot 0, and of nothing but what that needs. So mistakes
    /// and endless loops elsewhere do not matter.
    pub fn code_of_constant(&self, name: Span) -> Result<Code, Unevaluable> {
        let mut unit = self.unit();
        unit.references = Some(Default::default());
        let definition = unit.globals.definitions.iter().position(|it| it.name.span == name);
        unit.number(definition.ok_or(Unevaluable::HasErrors)?);
        unit.finish_jobs();
        let is_damaged =
            |code: &Expr| self.unread.iter().any(|it| it.start < code.span.end && code.span.start < it.end);
        let mut needed = unit.globals.definitions.iter().filter(|it| it.number.is_some() && it.module != LIBRARY);
        let has_errors = needed.any(|definition| match definition.what {
            Defined::Function(function) => function.code().any(is_damaged),
            Defined::Global(_, value) => is_damaged(value),
        });
        if has_errors || !unit.errors.is_empty() {
            return Err(Unevaluable::HasErrors);
        }
        let reads_file = |global: &Global| {
            matches!(global, Global::Callable(Callee::Builtin(number))
                if matches!(builtins::get(*number).action, Action::Service(Service::ReadCsv | Service::ReadNetwork)))
        };
        if unit.references.iter().flatten().any(|(_, global)| reads_file(global)) {
            return Err(Unevaluable::ReadsFiles);
        }
        unit.code.constant_order = unit.globals.constant_order();
        verified(unit.code).map_err(|_| Unevaluable::HasErrors)
    }
}
