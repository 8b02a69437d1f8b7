//! What to write for the words that people bring from other languages and from MPI.

/// Help text for an unknown name that is common in other languages or in MPI.
pub fn advice(word: &str) -> Option<&'static str> {
    Some(match word {
        "range" => "a range is written `0..n`, which leaves out `n`",
        "size" | "nprocs" | "nranks" => "the number of ranks is `ranks`",
        "broadcast" => "did you mean `bcast`?",
        "null" | "nil" => "did you mean `none`?",
        "inf" | "Inf" | "INF" => "did you mean `infinity`?",
        "set" | "Set" => "a map serves as a set, as in `[x: true for x in xs]`; `unique(xs)` leaves out repeats",
        "def" | "func" | "function" => "a function is declared as `fn name(x) { ... }`",
        "receive" => return form("recv"),
        "isend" | "irecv" => "`async send` and `async recv` do not block, and give a task to `await`",
        _ => return None,
    })
}

/// A usage example for a keyword that could be mistaken for a function.
pub fn form(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "send" => "write it as in `send value to 1`, or `send value to 1 tag 7 size 1MB`",
        "recv" => "write it as in `recv`, or `recv from 0 tag 7 timeout 1s`",
        "compute" => "write it as in `compute 3Mflop`, or `compute 2ms`",
        "sleep" => "write it as in `sleep 2ms`",
        "barrier" => "write it as in `barrier`, or `barrier using \"tree\"`",
        "async" | "await" => "write it as in `let task = async recv from 0`, and later `await task`",
        "cluster" => "inside `topology { ... }`, write it as in `cluster c { hosts: 8, bandwidth: 1Gbps }`",
        "link" => "inside `topology { ... }`, write it as in `link a <-> b { bandwidth: 1Gbps, latency: 5ms }`",
        _ => return None,
    })
}
