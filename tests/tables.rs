//! `read_csv` on files as spreadsheets save them.

use gcs::{Compiler, Simulation};

/// The rows as they print, or the error.
fn read(contents: &[u8]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("table.csv"), contents).unwrap();
    let name = folder.path().join("reader.gcs").display().to_string();
    let program =
        Compiler::new().compile(&name, "const rows = read_csv(\"table.csv\")\nprogram { print(rows) }").unwrap();
    let report = Simulation::new(&program).ranks(1).run().map_err(|error| error.to_string())?;
    Ok(report.output()[0].text.clone())
}

#[test]
fn dialects_give_the_same_rows() {
    let dialects: [&[u8]; 7] = [
        "host,load,rate\nZürich,0.25,10Gbps\n".as_bytes(),
        "\u{feff}host,load,rate\r\n\r\nZürich, 0.25, 10 Gbps\r\n".as_bytes(),
        "host,load,rate\rZürich,0.25,10Gbps\r".as_bytes(),
        "host;load;rate\nZürich;0,25;10Gbps\n;;\n".as_bytes(),
        "sep=;\nhost;load;rate\nZürich;0.25;10Gbps\n".as_bytes(),
        "host\tload\trate\nZürich\t0,25\t10Gbps\n".as_bytes(),
        b"host,load,rate\nZ\xfcrich,0.25,10Gbps\n",
    ];
    for contents in dialects {
        assert_eq!(read(contents).unwrap(), r#"[{ host: "Zürich", load: 0.25, rate: 10Gbps }]"#);
    }
}

#[test]
fn marks_that_may_group_thousands_are_refused() {
    for contents in ["n;x\n1.200;0,25\n", "n;x\n1,200;0.25\n", "n,x\n\"1,200\",1\n", "n;x\n35.000;1\n"] {
        let error = read(contents.as_bytes()).unwrap_err();
        assert!(error.contains("table.csv:2") && error.contains("decimals or thousands"), "{error}");
    }
    assert_eq!(read(b"n,x\n1.200,007\n").unwrap(), r#"[{ n: 1.2, x: "007" }]"#);
}

#[test]
fn digits_may_stand_in_groups() {
    for mark in [" ", "\u{a0}", "\u{202f}", "\u{2009}", "'", "’", "_", "."] {
        let contents = "n;x\n1|200;1|234,75\n−25|000|000;1|500 ms\n".replace('|', mark);
        assert_eq!(read(contents.as_bytes()).unwrap(), "[{ n: 1200, x: 1234.75 }, { n: -25000000, x: 1.5s }]");
    }
    let english = b"n,x\n\"1,620\",\"1,250.5\"\n\"12,34,567\",2\n";
    assert_eq!(read(english).unwrap(), "[{ n: 1620, x: 1250.5 }, { n: 1234567, x: 2 }]");
}

#[test]
fn addresses_versions_and_lists_are_no_numbers() {
    assert_eq!(read(b"a;x\n192.168.100.200;0,5\n").unwrap(), r#"[{ a: "192.168.100.200", x: 0.5 }]"#);
    assert_eq!(read(b"a,b\n1.200.300,12 34\n").unwrap(), r#"[{ a: "1.200.300", b: "12 34" }]"#);
    let lists = read(b"a,n\n\"1,2,3\",1\n\"100,200,300\",2\n").unwrap();
    assert_eq!(lists, r#"[{ a: "1,2,3", n: 1 }, { a: "100,200,300", n: 2 }]"#);
}

#[test]
fn a_text_has_one_spelling_in_a_file() {
    let rows = read("a,b\nZu\u{308}rich,Z\u{fc}rich\n".as_bytes()).unwrap();
    assert_eq!(rows, "[{ a: \"Z\u{fc}rich\", b: \"Z\u{fc}rich\" }]");
}

#[test]
fn a_second_header_is_not_taken_for_data() {
    assert!(read(b"a,b\n1,2\na,b\n3,4\n").unwrap_err().contains("table.csv:3: this row repeats the header"));
}

#[test]
fn a_title_is_not_taken_for_the_header() {
    for title in ["Links,,\n", "Links\n", "Links\n\n", "Links\nof May\n", "Links,May\n"] {
        for separator in [",", ";", "\t"] {
            let contents = format!("{title}host,load,rate\na,0,1\n").replace(',', separator);
            let error = read(contents.as_bytes()).unwrap_err();
            assert!(error.contains("table.csv:1: `Links` seems to be a title"), "{error}");
        }
    }
    assert!(read(b"Times\nsize,time\n1,2\n").unwrap_err().contains("remove any title"));
    assert_eq!(read(b"name\na;b\nc\n").unwrap(), r#"[{ name: "a;b" }, { name: "c" }]"#);
}

#[test]
fn rows_of_units_and_totals_are_not_taken_for_data() {
    for units in ["s,%,", "[s],[-],[-]", "seconds,,"] {
        let error = read(format!("time,load,host\n{units}\n0,5,a\n60,7,b\n").as_bytes()).unwrap_err();
        assert!(error.contains("table.csv:2") && error.contains("holds units"), "{error}");
    }
    for total in ["Total,12", "SUM:,12", "average,6"] {
        let error = read(format!("host,load\na,5\nb,7\n{total}\n").as_bytes()).unwrap_err();
        assert!(error.contains("table.csv:4") && error.contains("sum up"), "{error}");
    }
    assert_eq!(read(b"a,b\nx,n/a\nsum,y\n").unwrap(), r#"[{ a: "x", b: "n/a" }, { a: "sum", b: "y" }]"#);
    assert_eq!(read(b"a,b\nx,n/a\ny,1\n").unwrap(), r#"[{ a: "x", b: "n/a" }, { a: "y", b: 1 }]"#);
}

#[test]
fn separators_at_the_ends_of_lines_add_no_column() {
    for contents in ["a,b,\n1,2,\n", "a,b,,\n1,2\n", "a,b\n1,2,\n", ",a,b\n,1,2\n"] {
        assert_eq!(read(contents.as_bytes()).unwrap(), "[{ a: 1, b: 2 }]");
    }
    assert!(read(b"a,b\n1,2,3\n").unwrap_err().contains("3 cells"));
    assert!(read(b"a,b\n1\n").unwrap_err().contains("1 cell"));
}

#[test]
fn percentages_are_fractions() {
    assert_eq!(read(b"a;b;c\n25%;12,5 %;all%\n").unwrap(), r#"[{ a: 0.25, b: 0.125, c: "all%" }]"#);
}

#[test]
fn a_wide_header_costs_nothing_in_each_row() {
    const COUNT: usize = 200_000;
    let rows = "1\n".repeat(COUNT);
    let unnamed = format!("a{}\n{rows}", ",".repeat(COUNT));
    assert_eq!(read(unnamed.as_bytes()).unwrap().matches("a: 1").count(), COUNT);
    let named =
        format!("{}\n{}\n{rows}", (0..COUNT).map(|it| format!("c{it},")).collect::<String>(), "x,".repeat(COUNT));
    assert!(read(named.as_bytes()).unwrap_err().contains("table.csv:3: this row has 1 cell"));
}
