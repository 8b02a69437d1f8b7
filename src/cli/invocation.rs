//! The command line, as a page states it.

use clap::{Arg, CommandFactory};

use super::CommandLine;

/// Options that change nothing in a page. Without them, the same run gives the same page wherever it is written.
const UNSTATED: [&str; 7] = ["html", "trace", "samples", "csv", "results", "jobs", "watch"];

/// This process's command, quoted for a shell.
pub fn stated() -> String {
    stated_from(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()))
}

fn stated_from(mut words: impl Iterator<Item = String>) -> String {
    let (all, name) = (CommandLine::command(), words.next().unwrap_or_default());
    let options: Vec<&Arg> = all.find_subcommand(&name).into_iter().flat_map(|it| it.get_arguments()).collect();
    let mut kept = vec!["gcs".to_string(), name];
    while let Some(word) = words.next() {
        let found = options.iter().find_map(|option| Some((option, after_name(&word, option)?)));
        let Some((option, attached)) = found else {
            let starts_program = word == "--" || options.iter().any(|it| it.is_trailing_var_arg_set());
            kept.push(word);
            if starts_program {
                kept.extend(&mut words);
            }
            continue;
        };
        let value = (attached.is_empty() && option.get_action().takes_values()).then(|| words.next()).flatten();
        if !option.get_long().is_some_and(|long| UNSTATED.contains(&long)) {
            kept.extend([word].into_iter().chain(value));
        }
    }
    kept.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// What follows the option's name, if the word starts with that.
fn after_name<'w>(word: &'w str, option: &Arg) -> Option<&'w str> {
    match word.strip_prefix("--") {
        Some(long) => long.strip_prefix(option.get_long()?).filter(|rest| rest.is_empty() || rest.starts_with('=')),
        None => word.strip_prefix('-')?.strip_prefix(option.get_short()?),
    }
}

/// Unlike `shlex`, this leaves `name=value` and lists as people type them.
fn quoted(word: String) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "_-+=,.:/@%".contains(it));
    if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stated(line: &str) -> String {
        stated_from(line.split(' ').map(String::from))
    }

    #[test]
    fn only_what_shapes_the_page_is_stated() {
        assert_eq!(stated("run --watch a.gcs --html=a.html -p x=it's"), r"gcs run a.gcs -p 'x=it'\''s'");
        assert_eq!(stated("sweep -j4 a.gcs -n 1..8*2 --csv a.csv -j 2"), "gcs sweep a.gcs -n '1..8*2'");
    }

    #[test]
    fn a_programs_own_options_are_kept() {
        assert_eq!(stated("exec --html a.html ./app --html b"), "gcs exec ./app --html b");
        assert_eq!(stated("sweep --html a.html -- make -j 2"), "gcs sweep -- make -j 2");
    }
}
