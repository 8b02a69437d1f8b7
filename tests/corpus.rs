//! Runs the `.gcs` files of the repository against the expectations in their comments.

mod support;

fn passes(folder: &str) {
    let run = support::gcs(support::root(), &["test", folder]);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
}

#[test]
fn language_corpus() {
    passes("tests/corpus");
}

#[test]
fn example_programs() {
    passes("programs");
}

#[test]
fn the_program_for_real_mpi_in_simulation() {
    passes("tests/mpi");
}
