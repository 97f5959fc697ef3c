# The work of screen.bench.js, as os-autoinst does it. Each figure is a line of results.jsonl in the working folder.
use Mojo::Base 'basetest', -signatures;
use testapi;
use Time::HiRes qw(time sleep);
use Mojo::JSON 'encode_json';
use Mojo::File 'path';

my $ssh = 'ssh -q -F /dev/null -i ' . get_var('SSH_KEY') . ' -p 24022 -o BatchMode=yes -o ConnectTimeout=3 '
  . '-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null vagrant@127.0.0.1';

sub guest ($command) { local $SIG{CHLD} = 'DEFAULT'; scalar qx($ssh '$command') }

sub report (%row) {
    open my $out, '>>', 'results.jsonl' or die $!;
    print $out encode_json(\%row), "\n";
}

sub rounds () {
    for (1 .. get_var('REPEATS')) {
        type_string "clear\n";
        sleep 1;
        my $start = time;
        for my $n (2 .. 11) {
            type_string "clear;echo \$(($n*1379))\n";
            assert_screen "n$n", 30, get_var('NO_WAIT') ? (no_wait => 1) : ();
        }
        report(what => 'rounds', ms => 1000 * (time - $start));
    }
}

# Keys are lost with no error past some rate, so each is tried, and timed until the last key has arrived.
sub typing () {
    my $text = path('payload.txt')->slurp;
    my $trial = 0;
    for my $limit (split ',', get_var('LIMITS', '')) {
        guest('rm -f typed');
        my $marker = 'END' . ++$trial . 'X';
        type_string "clear;head -1 >typed;echo $marker >/dev/ttyS0\n", max_interval => 249;
        set_var(TYPING_LIMIT => $limit, reload_needles => 1);
        sleep .5;
        my $start = time;
        type_string $text;
        my ($sent, $arrived) = (time - $start);
        sleep .005 until ($arrived = path('serial0')->slurp =~ /$marker/) || time - $start > $sent + 10;
        my $took = time - $start;
        unless ($arrived) { send_key $_ for qw(shift ret) }
        report(what => 'typing', limit => 0 + $limit, ms => 1000 * $took, exact => $arrived && guest('cat typed') eq $text ? 1 : 0);
    }
}

sub run ($self) {
    for (1 .. 120) { last if guest('sudo chmod 666 /dev/ttyS0 && echo up') =~ /up/; sleep .5 }
    sleep 1;
    rounds();
    typing();
}

sub test_flags ($self) { {fatal => 1} }
1;
