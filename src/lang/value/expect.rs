//! Reading a value as the kind that some `role`, such as "`sleep`", needs.

use super::Value;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;

impl Value {
    #[cold]
    pub fn is_not(&self, role: &str, wanted: &str) -> Diagnostic {
        Diagnostic::error(format!("{role} needs {wanted}, not {}", self.kind()))
    }

    #[inline]
    pub fn as_bool(&self, role: &str) -> Outcome<bool> {
        match self {
            Value::Bool(truth) => Ok(*truth),
            _ => Err(self.is_not(role, "a boolean").help("compare it with something, as in `x != 0` or `x != none`")),
        }
    }

    #[inline]
    pub fn as_int(&self, role: &str) -> Outcome<i64> {
        match self {
            Value::Int(int) => Ok(*int),
            Value::Float(_) => Err(self.is_not(role, "an int").help("divide with `//`, or convert with `int(x)`")),
            _ => Err(self.is_not(role, "an int")),
        }
    }

    pub fn as_count(&self, role: &str) -> Outcome<usize> {
        let int = self.as_int(role)?;
        usize::try_from(int).map_err(|_| Diagnostic::error(format!("{role} needs 0 or more, not {int}")))
    }

    #[inline]
    pub fn as_number(&self, role: &str) -> Outcome<f64> {
        self.in_dimension(Dimension::NUMBER, role)
    }

    pub fn as_numeric(&self, role: &str) -> Outcome<(Dimension, f64)> {
        self.numeric().ok_or_else(|| self.is_not(role, "a number or a quantity"))
    }

    pub fn as_text(&self, role: &str) -> Outcome<&str> {
        match self {
            Value::Text(text) => Ok(text),
            _ => Err(self.is_not(role, "a string")),
        }
    }

    pub fn as_group(&self, role: &str) -> Outcome<&super::Group> {
        match self {
            Value::Group(group) => Ok(group),
            _ => Err(self.is_not(role, "a group").help("make one with `group([0, 1])`, `split(color)` or `here()`")),
        }
    }

    #[cold]
    pub fn not_a_handle(&self, role: &str) -> Diagnostic {
        self.is_not(role, "a task handle or a list of them").help("`async` before an operation or call gives a handle")
    }

    /// The amount in base units, whatever its sign.
    #[inline]
    pub fn in_dimension(&self, dimension: Dimension, role: &str) -> Outcome<f64> {
        match self.numeric() {
            Some((own, amount)) if own == dimension => Ok(amount),
            _ => Err(self.wrong_dimension(dimension, role)),
        }
    }

    #[cold]
    fn wrong_dimension(&self, dimension: Dimension, role: &str) -> Diagnostic {
        let error = self.is_not(role, &dimension.describe_with_example());
        match self.numeric() {
            Some((Dimension::NUMBER, _)) => error.help("add a unit to the number, or multiply by one"),
            Some(_) if dimension == Dimension::NUMBER => error.help("divide it by a unit, as in `x / 1ms`"),
            _ => error,
        }
    }

    /// A finite amount of 0 or more, in base units.
    #[inline(always)]
    pub fn as_amount(&self, dimension: Dimension, role: &str) -> Outcome<f64> {
        match self.in_dimension(dimension, role)? {
            amount if (0.0..f64::INFINITY).contains(&amount) => Ok(amount + 0.0),
            _ => Err(self.is_no_amount(role)),
        }
    }

    #[cold]
    fn is_no_amount(&self, role: &str) -> Diagnostic {
        Diagnostic::error(format!("{role} needs a finite amount of 0 or more, not {}", self.excerpt()))
    }

    /// The operand of `compute`: work or time.
    pub fn computation_dimension(&self) -> Outcome<Dimension> {
        match self {
            Value::Quantity(dimension @ (Dimension::WORK | Dimension::TIME), _) => Ok(*dimension),
            _ => Err(self.is_not("`compute`", "an amount of work such as 2Gflop, or a time such as 5ms")),
        }
    }

    /// Checks the operand of `tag`.
    #[inline]
    pub fn check_tag(&self, wildcard_allowed: bool) -> Outcome<()> {
        match self {
            Value::Int(_) | Value::Text(_) => Ok(()),
            Value::Any if wildcard_allowed => Ok(()),
            _ => Err(self.is_not("`tag`", "an int or a string")),
        }
    }
}
