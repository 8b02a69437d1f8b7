#[cfg(feature = "mimalloc")]
mod allocator;

fn main() -> std::process::ExitCode {
    gcs::run_command_line()
}
