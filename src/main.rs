/// Millions of small frames and messages come and go; the system's allocator is slower and pads them more.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gcs::run_command_line()
}
