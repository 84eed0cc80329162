# Hashes, regular expressions and sorting.
use strict;
use warnings;

my ($state, %counts) = (1);
for (1 .. 5_000_000) {
    $state = ($state * 31 + 7) % 1_000_003;
    $counts{$1}++ if "word$state" =~ /d(\d{1,4})/;
}
print scalar(my @sorted = sort keys %counts), "\n";
