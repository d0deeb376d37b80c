// Where every block has the same length, a run's place follows from its number.

fn place_run(run: Run) -> Place {
    let bit = job.first_bit + run.first_block * job.max_bits;
    return Place(bit / 32u, bit % 32u, run.blocks * job.max_bits);
}
