//! Matching the arguments of a call to a function's parameters, at compile time and at run time alike.

use crate::base::diagnostic::{Diagnostic, Outcome, counted};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub name: String,
    /// Each name, and whether it may be left out.
    pub parameters: Vec<(String, bool)>,
    /// Whether any number of further arguments may follow the parameters.
    pub variadic: bool,
}

impl Signature {
    /// The parameter index of each argument: first the `positional` ones, then those with `names`.
    pub fn bind(&self, positional: usize, names: &[&str]) -> Outcome<Vec<usize>> {
        let name = &self.name;
        let fault = |message: String| Diagnostic::error(message).help(format!("it is called as `{self}`"));
        if positional > self.parameters.len() && !self.variadic {
            let most = if self.parameters.iter().any(|(_, optional)| *optional) { "at most " } else { "" };
            let takes = counted(self.parameters.len(), "argument");
            return Err(fault(format!("`{name}` takes {most}{takes}, but is given {positional}")));
        }
        let mut slots: Vec<usize> = (0..positional).collect();
        for given in names {
            let Some(slot) = self.parameters.iter().position(|(parameter, _)| parameter == given) else {
                let known = self.parameters.iter().map(|(parameter, _)| parameter);
                let error = fault(format!("`{name}` has no parameter `{given}`"));
                return Err(match (name.as_str(), *given) {
                    ("min" | "max" | "sort", "key") => error.help(format!("write `{name}_by(xs, key)`")),
                    _ => error.suggest(given, known),
                });
            };
            if slots.contains(&slot) {
                return Err(fault(format!("`{given}` is given twice in this call of `{name}`")));
            }
            slots.push(slot);
        }
        let mut unfilled = self.parameters.iter().enumerate().skip(positional);
        match unfilled.find(|(slot, (_, optional))| !optional && !slots.contains(slot)) {
            Some((_, (missing, _))) => Err(fault(format!("`{name}` needs an argument for `{missing}`"))),
            None => Ok(slots),
        }
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let named =
            self.parameters.iter().map(|(name, optional)| format!("{name}{}", if *optional { "?" } else { "" }));
        let all: Vec<String> = named.chain(self.variadic.then(|| "...".to_string())).collect();
        write!(formatter, "{}({})", self.name, all.join(", "))
    }
}
