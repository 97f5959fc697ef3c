use strict;
use warnings;
use testapi;
use autotest;
use distribution;
testapi::set_distribution(distribution->new);
autotest::loadtest('tests/bench.pm');
1;
