// Written by scripts/console-glyphs.js. The fingerprints are in the order of the characters.
export const CHARACTERS = " !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■0MTVWXYZ`fmvwx|~ÇçÅÉæ¢¥₧ƒªº½¼πΣµΦΘ±⌡÷·ⁿ²■";

export const FINGERPRINTS = `t8wzr9 1fel221 1fn88xz 1l59f4h uc5mh1 1s7axed 1pgzxh9 hbab4l izbn0t 1c29hdp 19eiucg uc4eob
1m43ivh 13edat7 zvsc11 14b0rjp 1xnkj8z 1du3a0j av3svh 1nh72tj 1sxpikd q8kt5v ifh351 1azldl5
h7exzb 1truxz7 oai4mt 1ts9lmt 8nxt85 1euv75x 17put6b 1e4t4x1 1ow1gbj 1wc50kv zfgo6f epso9x
jtgeel 61umzp w3q98n 1feb613 kxh625 2yi2pp i4g5wz 1hunzrh d79xzr fwlk0v gibivx q8rcu5 182ttnn
nnrd87 4afijb 3d5bdj 1rr5qea 15bo7jb 7kz08i 1pz90ux 1vr4wz5 mejtgq 1vajqkc 112ynr1 gnfjv7
1qqz2al eg4b9z 17yp9kg 155uurx yp6jvb 2j0l9h tyasyd 84me7j 1je9x2j obkvrh 1die1jf 1rge7dt
ag04gh 1ppl9on 1kviuzf dv0huh d0qgbt 1kf8zdt sb9k6r 1ndzur 1x3tx6l tc7bvl xsc2d5 1o0s5oz
1ag1w3v 11n3n4z 1pkw6hd yl0kh1 h1ckx 1inruv a5icwt 1apotsd j3x8kj 1y47utz 1stt1lv 1moj1hz
bk0uzb 1e7d7bf 10hrn9n cryxnz qcx4wb 1iyrtrf w31kk7 1ggr871 196513n ca332v 12ih1c3 fdrvvd
1efz5tz 1aeqb9 qg5y55 ryzmv6 17o7yt3 tira0f 8sekkl 1oj73rf w08orb 1elovib sjxgmv 75lnn9 ldcif
14j2fc5 3vqob3 1sokm0o 8msoiz 171le0e 1dh2cov 1p7nnjh 1u0a67v 1hb61f o34wyb 5nyvy1 pnzqi1
y9c6wx 11zbclt 1g5oarf 1ave0yj 4ow0vz 1ilxpol 1jzulk1 1wle11p 1km42eb 1mpigh1 1spixit 2piz45
m4cs1x 83mvol 1un40hx mz2xc5 19ycikb 46rcot 9o2fv9 plbldx 1cw0b9n 156rr3h wdog65 m6ppqd 2rfvsd
1j2x0tc 15274g0 1gwdk5k 1otqzog u5wi6g 1at13b4 gitz7x 13s06pu 1c72yoz 7pwaz9 1b27btf 15vzwv9
1llohiz e2szp9 7jsl2j qm8w51 n57nje 4yfe7x 13du4fs prgbl6 11jg425 1wbplj9 1602shk 1eh46l6
ffoadp yocmw5 1ux3giw ezokqd o65zb4 1r2169x 1j5vi51 1t87f9s 15i81wd 1nkfiun 1xnuzor 18k2mif
b7zlel 197czqb 1qie4vb 1es4b1j rav4vn 1f37nsr 1k5c835 we4mul 1cfx0jc iaglsj 18pablt 1wyh2wx
1486uij 13994tu zos6wd xudeuj hj1aut 1ykwq65 1b4f6h7 1lh5jql 18wjast vzfutx bswt99 53u99k
15w0t9t 1gey4i5 16qeso1 1s9ff2l vyzo4t xltxq3 1bkh9qn 1aerkav u2cy6t 16divq5 lvt1xh 1vjqv21
s46by5 1a09aah wlk18n 14l82qx 1e68ecd t77ug5 1e8rjr3 cyq5ql jz8x8d 1ryng2d cpsl89 5ula8x 7l3q2t
sfm3pt 17ik81d 1s5299a 1l76lpd 1v7tkx5 l9v1f9 u8q1bm 1oyfatv f0jlnp 155yk0h 1ttudjh 1mirxlx
b1c4j9 1oj2us5 z0t0uz 11srwzx wyv7dz egh533 1tvdjej`;
