fn classify(value: i32) -> u32 {
    switch value {
        case -1, 1 { return 10; }
        case 2, default { return 20; }
        case 3 {}
    }
    return 30;
}

@compute @workgroup_size(1)
fn main() {
    expect(classify(i(-1)) + classify(i(9)) * 10 + classify(i(3)) * 100, 3210);

    // In a switch, `break` leaves the switch and `continue` goes on with the loop.
    var digits = 0u;
    for (var step = 1u; step <= u(4); step++) {
        switch step {
            case 2 { continue; }
            case 3 { break; }
            default { digits *= 10; }
        }
        let digit = step + u(0);
        digits += digit;
    }
    expect(digits, 44);

    // `continuing` sees the body's values and runs after a `continue` of its own loop only.
    var total = 0u;
    var turns = 0u;
    loop {
        let next = turns + u(1);
        for (var inner = 0u; inner < u(3); inner++) {
            if inner == 1 { continue; }
            total += 1;
        }
        if next == 2 { continue; }
        total += 100;
        continuing {
            turns = next;
            break if next == 3;
        }
    }
    expect(total + 1000 * turns, 3206);
}
