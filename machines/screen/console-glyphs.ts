// Written by scripts/console-glyphs.js. The fingerprints are in the order of the characters.
export const CHARACTERS =
  ' !"#$%&\'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■';

export const FINGERPRINTS = `2b5nar 163cm1z 1yotbwj 1x551 g237bt b0q2oq 1rt4h3f gagcfn zwngel qqrpql 17o9e9f fagzzv 1ul2aqf
y9xxmr mmip5x 5l9tmz 9e5bgb 1vq7wzd 1uclw99 pj2h3x 1ptbftj 1sodyf5 sfftr1 190qgfh z05f93 sfamsp
1t7lfb7 ih37pf mrwlrh f695lp 9u9bcp eo7c4b 1wons0d 7195kv 1bmucst vcfsrb suhs3f cn6pd1 1mwfyk3
151hnnr m2zm6z xgie4h gixgsp 1o73le5 sjof4z jhkwyl 772ar1 cu7ci7 i4o0jd gkjfuj 3r7olv t8wzr9
4gd46a hirf17 16ajexn 148kvt9 1iqcmy7 fi5o2f 1sgg11n 1xsnhrj 44p8fl o64hd3 1yqf6vv 1cksi8l
1xugrd3 1ozpb2j 1wox5kz 14vhr8l 8k1byp i1gpyt rkkmqb 1sji5r3 1nk45y7 vih5d9 1snp27l ocf1up
17mnvoz 1nb76yj 1s01pdz 1o64xcf ltnhdv 1xf0uzv 1lvvtvr aqzf0r 1lmct3f 1yu5sr3 q2kjqd 1wh3h33
g7xz1n 1f7qeqj ozwe6z 1v85u15 13qxl3h 1hcp0p1 16swurd 110hb07 fcf4vd 192cqo5 jk8rhd 28idg9
25058h 1d2g6ff c3acb 1gntwo1 1wwqaul odr6vp b3h0a8 gwzp3n gap039 15pa4lh y07035 7bxq5j ht41d3
5gihr5 1m5y7zt 1y1pni3 hwp5uz 16m3vtf 1nblb55 d9d3gt kkn1c3 1fqtuaw 13888eu 1b1em45 m4cs1x
1p59ucl lvj43p 10anpmj 1aetqnh 9o2fv9 u4pc79 1eb7t4b stvesl 14ing5h 17rimj1 1t0do08 15274g0
poo7pc 1dhtfc0 1v13o05 y9o85p 1xtwh0q 15izrxf 7pwaz9 1ogr35f 172giaa 3ta6j8 1p2mzob i8md05
6w5cdu kikknx 16iltb0 ou2g4r 1ran60 134g430 lztnky 142x34d yocmw5 tm90yk arhd0j dgjghe 1bf7nwz
ikknr8 fn9gul bybs3b vi5azv 1phb0vv j138d7 rrzdx5 tsu8pr c2hp0j 1etdqor 1yo8sbn 1okzj03 14bof1
jnx4pn zdcoez 1c09gjf 1d5d870 1p9iz1l fvflmb m4cs1x fhotdn jb6331 knowy5 1yfrwpx g1dbmo 1cgp87t
12lp0r5 1d3shm5 t8wzr9 13xa4ks 16o4nru cxbizf 944yqj 12sg8c9 iaygxj 1gvw42s w4i72k s5kw6e
ey1lsp 4wf2vx 63tmf3 1v2hfpc hcsxpp 1xh93p2 1l001hp vvkx6t 1r4286h 16ofhcl gya3cv 1q5g4n1
bvd7u4 1c0bsk1 hd1d3z 13v1g3n 1dotgmh 1shs1dt 1lhmk81 1kzj1ul l3kibp 1psd70t`;
