//! String, list, map and record literals.

use std::rc::Rc;

use super::emitter::{Emitter, Operand};
use crate::base::diagnostic::Diagnostic;
use crate::lang::ir::{Instruction, Literal, Reg};
use crate::lang::literal::literal_value;
use crate::lang::syntax::ast::{Expr, Kind, Name};
use crate::lang::value::{Shape, Value};

/// Longer lists and maps are built item by item, to keep frames small.
const BUILT_AT_ONCE: usize = 16;

impl<'t> Emitter<'_, 't> {
    pub fn container(&mut self, expr: &'t Expr) -> Operand {
        let first = self.top;
        let mut sample = Some(Vec::new().into());
        match &*expr.kind {
            Kind::List(items) => {
                // Under `measure` the list is not folded, since its operators have to be charged.
                let whole = literal_value(expr).filter(|list| !self.is_metered() && Literal::of(list).is_some());
                if let Some(list) = whole {
                    return Operand::Constant(list);
                }
                let (at_once, rest) = items.split_at(items.len().min(BUILT_AT_ONCE));
                self.gather(at_once.iter(), expr, |count| Instruction::List { first, count });
                rest.iter().for_each(|item| self.append(first, item));
            }
            Kind::Comprehension { key: None, item, clauses } => {
                self.gather([].into_iter(), expr, |count| Instruction::List { first, count });
                self.comprehend(clauses, &mut |this| this.append(first, item));
            }
            Kind::Comprehension { key: Some(key), item, clauses } => {
                self.gather([].into_iter(), expr, |count| Instruction::Map { first, count });
                self.comprehend(clauses, &mut |this| this.add_entry(first, key, item));
                sample = Some(Value::Map(Rc::default()));
            }
            Kind::Map(entries) => {
                let (at_once, rest) = entries.split_at(entries.len().min(BUILT_AT_ONCE));
                let operands = at_once.iter().flat_map(|(key, value)| [key, value]);
                self.gather(operands, expr, |count| Instruction::Map { first, count });
                rest.iter().for_each(|(key, value)| self.add_entry(first, key, value));
                sample = Some(Value::Map(Rc::default()));
            }
            Kind::Record(fields) => {
                self.refuse_repeats(fields);
                let shape = self.unit.shape(fields.iter().map(|(name, _)| name.text.as_str()));
                self.gather(fields.iter().map(|(_, value)| value), expr, |_| Instruction::Record { first, shape });
                sample = Some(Value::record(&Shape::default(), Vec::new()));
            }
            Kind::Interpolation(parts) => {
                let filled = parts.iter().filter(|part| !matches!(&*part.kind, Kind::Text(text) if text.is_empty()));
                self.gather(filled, expr, |count| Instruction::Interpolate { first, count });
                sample = Some("".into());
            }
            _ => {}
        }
        Operand::Register(first, sample)
    }

    /// Evaluates the items into consecutive registers, and emits `build`, which leaves its result in the first.
    fn gather(&mut self, items: impl Iterator<Item = &'t Expr>, whole: &Expr, build: impl FnOnce(Reg) -> Instruction) {
        let first = self.top;
        items.for_each(|item| drop(self.push(item)));
        self.emit(build(self.top - first), whole.span);
        self.result_register(first, None);
    }

    fn add_entry(&mut self, container: Reg, key: &'t Expr, value: &'t Expr) {
        let span = key.span;
        let (key, value) = (self.push(key).0, self.push(value).0);
        self.emit(Instruction::SetIndex { temporary: true, container, key, value }, span);
        self.top = key;
    }

    fn append(&mut self, list: Reg, item: &'t Expr) {
        let base = self.top;
        let value = self.stable_register(item, false).0;
        self.emit(Instruction::Push { temporary: self.is_temporary(value), list, value }, item.span);
        self.top = base;
    }

    pub fn refuse_repeats(&mut self, fields: &[(Name, Expr)]) {
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, _) in fields.iter().filter(|(name, _)| !seen.insert(&name.text)) {
            self.report(Diagnostic::error(format!("`{}` is given twice", name.text)).help("remove one"), name.span);
        }
    }
}
