<?xml version="1.0" encoding="UTF-8"?>
<SpRL>
<SCENE>
<SENTENCE id="s1">
  <TEXT>a painter is sketching two lanterns and the pier .</TEXT>
</SENTENCE>
<SENTENCE id="s2">
  <TEXT>a wet umbrella inside the windmill , and the pier on the right .</TEXT>
  <TRAJECTOR id="T2.0" start="0" end="14" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S2.1" start="15" end="21" text="inside"/>
  <LANDMARK id="L2.2" start="22" end="34" text="the windmill"/>
  <TRAJECTOR id="T2.4" start="41" end="49" text="the pier"/>
  <SPATIALINDICATOR id="S2.5" start="50" end="62" text="on the right"/>
  <LANDMARK id="L2" start="-1" end="-1"/>
  <RELATION trajector_id="T2.0" spatial_indicator_id="S2.1" landmark_id="L2.2"/>
  <RELATION trajector_id="T2.4" spatial_indicator_id="S2.5" landmark_id="L2"/>
</SENTENCE>
<SENTENCE id="s3">
  <TEXT>someone has left a violin in front of a stone well .</TEXT>
  <TRAJECTOR id="T3.1" start="17" end="25" text="a violin"/>
  <SPATIALINDICATOR id="S3.2" start="26" end="37" text="in front of"/>
  <LANDMARK id="L3.3" start="38" end="50" text="a stone well"/>
  <RELATION trajector_id="T3.1" spatial_indicator_id="S3.2" landmark_id="L3.3"/>
</SENTENCE>
<SENTENCE id="s4">
  <TEXT>beside a stone well we can see three ducks .</TEXT>
  <SPATIALINDICATOR id="S4.0" start="0" end="6" text="beside"/>
  <LANDMARK id="L4.1" start="7" end="19" text="a stone well"/>
  <TRAJECTOR id="T4.3" start="31" end="42" text="three ducks"/>
  <RELATION trajector_id="T4.3" spatial_indicator_id="S4.0" landmark_id="L4.1"/>
</SENTENCE>
<SENTENCE id="s5">
  <TEXT>a painter is sketching a green suitcase and a stone well .</TEXT>
</SENTENCE>
<SENTENCE id="s6">
  <TEXT>some pumpkins near the greenhouse , and an old bicycle on the windmill .</TEXT>
  <TRAJECTOR id="T6.0" start="0" end="13" text="some pumpkins"/>
  <SPATIALINDICATOR id="S6.1" start="14" end="18" text="near"/>
  <LANDMARK id="L6.2" start="19" end="33" text="the greenhouse"/>
  <TRAJECTOR id="T6.4" start="40" end="54" text="an old bicycle"/>
  <SPATIALINDICATOR id="S6.5" start="55" end="57" text="on"/>
  <LANDMARK id="L6.6" start="58" end="70" text="the windmill"/>
  <RELATION trajector_id="T6.0" spatial_indicator_id="S6.1" landmark_id="L6.2"/>
  <RELATION trajector_id="T6.4" spatial_indicator_id="S6.5" landmark_id="L6.6"/>
</SENTENCE>
<SENTENCE id="s7">
  <TEXT>a striped kite under an oak , and a green suitcase next to the pier .</TEXT>
  <TRAJECTOR id="T7.0" start="0" end="14" text="a striped kite"/>
  <SPATIALINDICATOR id="S7.1" start="15" end="20" text="under"/>
  <LANDMARK id="L7.2" start="21" end="27" text="an oak"/>
  <TRAJECTOR id="T7.4" start="34" end="50" text="a green suitcase"/>
  <SPATIALINDICATOR id="S7.5" start="51" end="58" text="next to"/>
  <LANDMARK id="L7.6" start="59" end="67" text="the pier"/>
  <RELATION trajector_id="T7.0" spatial_indicator_id="S7.1" landmark_id="L7.2"/>
  <RELATION trajector_id="T7.4" spatial_indicator_id="S7.5" landmark_id="L7.6"/>
</SENTENCE>
<SENTENCE id="s8">
  <TEXT>on the greenhouse we can see a copper kettle .</TEXT>
  <SPATIALINDICATOR id="S8.0" start="0" end="2" text="on"/>
  <LANDMARK id="L8.1" start="3" end="17" text="the greenhouse"/>
  <TRAJECTOR id="T8.3" start="29" end="44" text="a copper kettle"/>
  <RELATION trajector_id="T8.3" spatial_indicator_id="S8.0" landmark_id="L8.1"/>
</SENTENCE>
<SENTENCE id="s9">
  <TEXT>a painter is sketching a sleeping fox and the kiosk .</TEXT>
</SENTENCE>
<SENTENCE id="s10">
  <TEXT>morning light , with a fishing boat at the top .</TEXT>
  <TRAJECTOR id="T10.1" start="21" end="35" text="a fishing boat"/>
  <SPATIALINDICATOR id="S10.2" start="36" end="46" text="at the top"/>
  <LANDMARK id="L10" start="-1" end="-1"/>
  <RELATION trajector_id="T10.1" spatial_indicator_id="S10.2" landmark_id="L10"/>
</SENTENCE>
<SENTENCE id="s11">
  <TEXT>morning light , with an oak on the right .</TEXT>
  <TRAJECTOR id="T11.1" start="21" end="27" text="an oak"/>
  <SPATIALINDICATOR id="S11.2" start="28" end="40" text="on the right"/>
  <LANDMARK id="L11" start="-1" end="-1"/>
  <RELATION trajector_id="T11.1" spatial_indicator_id="S11.2" landmark_id="L11"/>
</SENTENCE>
<SENTENCE id="s12">
  <TEXT>a tall ladder beside a stone well , and the bandstand at the top .</TEXT>
  <TRAJECTOR id="T12.0" start="0" end="13" text="a tall ladder"/>
  <SPATIALINDICATOR id="S12.1" start="14" end="20" text="beside"/>
  <LANDMARK id="L12.2" start="21" end="33" text="a stone well"/>
  <TRAJECTOR id="T12.4" start="40" end="53" text="the bandstand"/>
  <SPATIALINDICATOR id="S12.5" start="54" end="64" text="at the top"/>
  <LANDMARK id="L12" start="-1" end="-1"/>
  <RELATION trajector_id="T12.0" spatial_indicator_id="S12.1" landmark_id="L12.2"/>
  <RELATION trajector_id="T12.4" spatial_indicator_id="S12.5" landmark_id="L12"/>
</SENTENCE>
<SENTENCE id="s13">
  <TEXT>near an empty barn we can see a wet umbrella .</TEXT>
  <SPATIALINDICATOR id="S13.0" start="0" end="4" text="near"/>
  <LANDMARK id="L13.1" start="5" end="18" text="an empty barn"/>
  <TRAJECTOR id="T13.3" start="30" end="44" text="a wet umbrella"/>
  <RELATION trajector_id="T13.3" spatial_indicator_id="S13.0" landmark_id="L13.1"/>
</SENTENCE>
<SENTENCE id="s14">
  <TEXT>a green suitcase is inside the greenhouse .</TEXT>
  <TRAJECTOR id="T14.0" start="0" end="16" text="a green suitcase"/>
  <SPATIALINDICATOR id="S14.2" start="20" end="26" text="inside"/>
  <LANDMARK id="L14.3" start="27" end="41" text="the greenhouse"/>
  <RELATION trajector_id="T14.0" spatial_indicator_id="S14.2" landmark_id="L14.3"/>
</SENTENCE>
<SENTENCE id="s15">
  <TEXT>a painter is sketching a green suitcase and an oak .</TEXT>
</SENTENCE>
<SENTENCE id="s16">
  <TEXT>a painter is sketching a rusty anchor and the kiosk .</TEXT>
</SENTENCE>
<SENTENCE id="s17">
  <TEXT>morning light , with a fishing boat at the top .</TEXT>
  <TRAJECTOR id="T17.1" start="21" end="35" text="a fishing boat"/>
  <SPATIALINDICATOR id="S17.2" start="36" end="46" text="at the top"/>
  <LANDMARK id="L17" start="-1" end="-1"/>
  <RELATION trajector_id="T17.1" spatial_indicator_id="S17.2" landmark_id="L17"/>
</SENTENCE>
<SENTENCE id="s18">
  <TEXT>a tall ladder and a violin under a stone well .</TEXT>
  <TRAJECTOR id="T18.0" start="0" end="13" text="a tall ladder"/>
  <TRAJECTOR id="T18.2" start="18" end="26" text="a violin"/>
  <SPATIALINDICATOR id="S18.3" start="27" end="32" text="under"/>
  <LANDMARK id="L18.4" start="33" end="45" text="a stone well"/>
  <RELATION trajector_id="T18.0" spatial_indicator_id="S18.3" landmark_id="L18.4"/>
  <RELATION trajector_id="T18.2" spatial_indicator_id="S18.3" landmark_id="L18.4"/>
</SENTENCE>
<SENTENCE id="s19">
  <TEXT>someone has left a rusty anchor beside an oak .</TEXT>
  <TRAJECTOR id="T19.1" start="17" end="31" text="a rusty anchor"/>
  <SPATIALINDICATOR id="S19.2" start="32" end="38" text="beside"/>
  <LANDMARK id="L19.3" start="39" end="45" text="an oak"/>
  <RELATION trajector_id="T19.1" spatial_indicator_id="S19.2" landmark_id="L19.3"/>
</SENTENCE>
<SENTENCE id="s20">
  <TEXT>someone has left a copper kettle in front of the bandstand .</TEXT>
  <TRAJECTOR id="T20.1" start="17" end="32" text="a copper kettle"/>
  <SPATIALINDICATOR id="S20.2" start="33" end="44" text="in front of"/>
  <LANDMARK id="L20.3" start="45" end="58" text="the bandstand"/>
  <RELATION trajector_id="T20.1" spatial_indicator_id="S20.2" landmark_id="L20.3"/>
</SENTENCE>
<SENTENCE id="s21">
  <TEXT>a heron and a violin in front of an empty barn .</TEXT>
  <TRAJECTOR id="T21.0" start="0" end="7" text="a heron"/>
  <TRAJECTOR id="T21.2" start="12" end="20" text="a violin"/>
  <SPATIALINDICATOR id="S21.3" start="21" end="32" text="in front of"/>
  <LANDMARK id="L21.4" start="33" end="46" text="an empty barn"/>
  <RELATION trajector_id="T21.0" spatial_indicator_id="S21.3" landmark_id="L21.4"/>
  <RELATION trajector_id="T21.2" spatial_indicator_id="S21.3" landmark_id="L21.4"/>
</SENTENCE>
<SENTENCE id="s22">
  <TEXT>morning light , with an empty barn at the top .</TEXT>
  <TRAJECTOR id="T22.1" start="21" end="34" text="an empty barn"/>
  <SPATIALINDICATOR id="S22.2" start="35" end="45" text="at the top"/>
  <LANDMARK id="L22" start="-1" end="-1"/>
  <RELATION trajector_id="T22.1" spatial_indicator_id="S22.2" landmark_id="L22"/>
</SENTENCE>
<SENTENCE id="s23">
  <TEXT>a tall ladder in front of the pier , and a stone well on the right .</TEXT>
  <TRAJECTOR id="T23.0" start="0" end="13" text="a tall ladder"/>
  <SPATIALINDICATOR id="S23.1" start="14" end="25" text="in front of"/>
  <LANDMARK id="L23.2" start="26" end="34" text="the pier"/>
  <TRAJECTOR id="T23.4" start="41" end="53" text="a stone well"/>
  <SPATIALINDICATOR id="S23.5" start="54" end="66" text="on the right"/>
  <LANDMARK id="L23" start="-1" end="-1"/>
  <RELATION trajector_id="T23.0" spatial_indicator_id="S23.1" landmark_id="L23.2"/>
  <RELATION trajector_id="T23.4" spatial_indicator_id="S23.5" landmark_id="L23"/>
</SENTENCE>
<SENTENCE id="s24">
  <TEXT>in front of a long fence we can see a heron .</TEXT>
  <SPATIALINDICATOR id="S24.0" start="0" end="11" text="in front of"/>
  <LANDMARK id="L24.1" start="12" end="24" text="a long fence"/>
  <TRAJECTOR id="T24.3" start="36" end="43" text="a heron"/>
  <RELATION trajector_id="T24.3" spatial_indicator_id="S24.0" landmark_id="L24.1"/>
</SENTENCE>
<SENTENCE id="s25">
  <TEXT>a violin is beside a stone well .</TEXT>
  <TRAJECTOR id="T25.0" start="0" end="8" text="a violin"/>
  <SPATIALINDICATOR id="S25.2" start="12" end="18" text="beside"/>
  <LANDMARK id="L25.3" start="19" end="31" text="a stone well"/>
  <RELATION trajector_id="T25.0" spatial_indicator_id="S25.2" landmark_id="L25.3"/>
</SENTENCE>
<SENTENCE id="s26">
  <TEXT>a painter is sketching four crates and the bandstand .</TEXT>
</SENTENCE>
<SENTENCE id="s27">
  <TEXT>an old bicycle next to a stone well , and a fishing boat at the top .</TEXT>
  <TRAJECTOR id="T27.0" start="0" end="14" text="an old bicycle"/>
  <SPATIALINDICATOR id="S27.1" start="15" end="22" text="next to"/>
  <LANDMARK id="L27.2" start="23" end="35" text="a stone well"/>
  <TRAJECTOR id="T27.4" start="42" end="56" text="a fishing boat"/>
  <SPATIALINDICATOR id="S27.5" start="57" end="67" text="at the top"/>
  <LANDMARK id="L27" start="-1" end="-1"/>
  <RELATION trajector_id="T27.0" spatial_indicator_id="S27.1" landmark_id="L27.2"/>
  <RELATION trajector_id="T27.4" spatial_indicator_id="S27.5" landmark_id="L27"/>
</SENTENCE>
<SENTENCE id="s28">
  <TEXT>someone has left a striped kite near a long fence .</TEXT>
  <TRAJECTOR id="T28.1" start="17" end="31" text="a striped kite"/>
  <SPATIALINDICATOR id="S28.2" start="32" end="36" text="near"/>
  <LANDMARK id="L28.3" start="37" end="49" text="a long fence"/>
  <RELATION trajector_id="T28.1" spatial_indicator_id="S28.2" landmark_id="L28.3"/>
</SENTENCE>
<SENTENCE id="s29">
  <TEXT>a rusty anchor under a long fence , and a copper kettle near the kiosk .</TEXT>
  <TRAJECTOR id="T29.0" start="0" end="14" text="a rusty anchor"/>
  <SPATIALINDICATOR id="S29.1" start="15" end="20" text="under"/>
  <LANDMARK id="L29.2" start="21" end="33" text="a long fence"/>
  <TRAJECTOR id="T29.4" start="40" end="55" text="a copper kettle"/>
  <SPATIALINDICATOR id="S29.5" start="56" end="60" text="near"/>
  <LANDMARK id="L29.6" start="61" end="70" text="the kiosk"/>
  <RELATION trajector_id="T29.0" spatial_indicator_id="S29.1" landmark_id="L29.2"/>
  <RELATION trajector_id="T29.4" spatial_indicator_id="S29.5" landmark_id="L29.6"/>
</SENTENCE>
<SENTENCE id="s30">
  <TEXT>two lanterns and a striped kite near an oak .</TEXT>
  <TRAJECTOR id="T30.0" start="0" end="12" text="two lanterns"/>
  <TRAJECTOR id="T30.2" start="17" end="31" text="a striped kite"/>
  <SPATIALINDICATOR id="S30.3" start="32" end="36" text="near"/>
  <LANDMARK id="L30.4" start="37" end="43" text="an oak"/>
  <RELATION trajector_id="T30.0" spatial_indicator_id="S30.3" landmark_id="L30.4"/>
  <RELATION trajector_id="T30.2" spatial_indicator_id="S30.3" landmark_id="L30.4"/>
</SENTENCE>
<SENTENCE id="s31">
  <TEXT>morning light , with the kiosk on the left .</TEXT>
  <TRAJECTOR id="T31.1" start="21" end="30" text="the kiosk"/>
  <SPATIALINDICATOR id="S31.2" start="31" end="42" text="on the left"/>
  <LANDMARK id="L31" start="-1" end="-1"/>
  <RELATION trajector_id="T31.1" spatial_indicator_id="S31.2" landmark_id="L31"/>
</SENTENCE>
<SENTENCE id="s32">
  <TEXT>a copper kettle near the kiosk , and a fishing boat on the left .</TEXT>
  <TRAJECTOR id="T32.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S32.1" start="16" end="20" text="near"/>
  <LANDMARK id="L32.2" start="21" end="30" text="the kiosk"/>
  <TRAJECTOR id="T32.4" start="37" end="51" text="a fishing boat"/>
  <SPATIALINDICATOR id="S32.5" start="52" end="63" text="on the left"/>
  <LANDMARK id="L32" start="-1" end="-1"/>
  <RELATION trajector_id="T32.0" spatial_indicator_id="S32.1" landmark_id="L32.2"/>
  <RELATION trajector_id="T32.4" spatial_indicator_id="S32.5" landmark_id="L32"/>
</SENTENCE>
<SENTENCE id="s33">
  <TEXT>a sleeping fox next to the bandstand , and some pumpkins in front of a stone well .</TEXT>
  <TRAJECTOR id="T33.0" start="0" end="14" text="a sleeping fox"/>
  <SPATIALINDICATOR id="S33.1" start="15" end="22" text="next to"/>
  <LANDMARK id="L33.2" start="23" end="36" text="the bandstand"/>
  <TRAJECTOR id="T33.4" start="43" end="56" text="some pumpkins"/>
  <SPATIALINDICATOR id="S33.5" start="57" end="68" text="in front of"/>
  <LANDMARK id="L33.6" start="69" end="81" text="a stone well"/>
  <RELATION trajector_id="T33.0" spatial_indicator_id="S33.1" landmark_id="L33.2"/>
  <RELATION trajector_id="T33.4" spatial_indicator_id="S33.5" landmark_id="L33.6"/>
</SENTENCE>
<SENTENCE id="s34">
  <TEXT>under the windmill we can see a striped kite .</TEXT>
  <SPATIALINDICATOR id="S34.0" start="0" end="5" text="under"/>
  <LANDMARK id="L34.1" start="6" end="18" text="the windmill"/>
  <TRAJECTOR id="T34.3" start="30" end="44" text="a striped kite"/>
  <RELATION trajector_id="T34.3" spatial_indicator_id="S34.0" landmark_id="L34.1"/>
</SENTENCE>
<SENTENCE id="s35">
  <TEXT>a painter is sketching a sleeping fox and the pier .</TEXT>
</SENTENCE>
<SENTENCE id="s36">
  <TEXT>a heron and some pumpkins beside the windmill .</TEXT>
  <TRAJECTOR id="T36.0" start="0" end="7" text="a heron"/>
  <TRAJECTOR id="T36.2" start="12" end="25" text="some pumpkins"/>
  <SPATIALINDICATOR id="S36.3" start="26" end="32" text="beside"/>
  <LANDMARK id="L36.4" start="33" end="45" text="the windmill"/>
  <RELATION trajector_id="T36.0" spatial_indicator_id="S36.3" landmark_id="L36.4"/>
  <RELATION trajector_id="T36.2" spatial_indicator_id="S36.3" landmark_id="L36.4"/>
</SENTENCE>
<SENTENCE id="s37">
  <TEXT>two lanterns next to the windmill , and some pumpkins in front of a long fence .</TEXT>
  <TRAJECTOR id="T37.0" start="0" end="12" text="two lanterns"/>
  <SPATIALINDICATOR id="S37.1" start="13" end="20" text="next to"/>
  <LANDMARK id="L37.2" start="21" end="33" text="the windmill"/>
  <TRAJECTOR id="T37.4" start="40" end="53" text="some pumpkins"/>
  <SPATIALINDICATOR id="S37.5" start="54" end="65" text="in front of"/>
  <LANDMARK id="L37.6" start="66" end="78" text="a long fence"/>
  <RELATION trajector_id="T37.0" spatial_indicator_id="S37.1" landmark_id="L37.2"/>
  <RELATION trajector_id="T37.4" spatial_indicator_id="S37.5" landmark_id="L37.6"/>
</SENTENCE>
<SENTENCE id="s38">
  <TEXT>a painter is sketching three ducks and the greenhouse .</TEXT>
</SENTENCE>
<SENTENCE id="s39">
  <TEXT>someone has left two lanterns next to an oak .</TEXT>
  <TRAJECTOR id="T39.1" start="17" end="29" text="two lanterns"/>
  <SPATIALINDICATOR id="S39.2" start="30" end="37" text="next to"/>
  <LANDMARK id="L39.3" start="38" end="44" text="an oak"/>
  <RELATION trajector_id="T39.1" spatial_indicator_id="S39.2" landmark_id="L39.3"/>
</SENTENCE>
<SENTENCE id="s40">
  <TEXT>a green suitcase next to an empty barn , and the kiosk at the top .</TEXT>
  <TRAJECTOR id="T40.0" start="0" end="16" text="a green suitcase"/>
  <SPATIALINDICATOR id="S40.1" start="17" end="24" text="next to"/>
  <LANDMARK id="L40.2" start="25" end="38" text="an empty barn"/>
  <TRAJECTOR id="T40.4" start="45" end="54" text="the kiosk"/>
  <SPATIALINDICATOR id="S40.5" start="55" end="65" text="at the top"/>
  <LANDMARK id="L40" start="-1" end="-1"/>
  <RELATION trajector_id="T40.0" spatial_indicator_id="S40.1" landmark_id="L40.2"/>
  <RELATION trajector_id="T40.4" spatial_indicator_id="S40.5" landmark_id="L40"/>
</SENTENCE>
<SENTENCE id="s41">
  <TEXT>a copper kettle behind an oak , and a violin under the windmill .</TEXT>
  <TRAJECTOR id="T41.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S41.1" start="16" end="22" text="behind"/>
  <LANDMARK id="L41.2" start="23" end="29" text="an oak"/>
  <TRAJECTOR id="T41.4" start="36" end="44" text="a violin"/>
  <SPATIALINDICATOR id="S41.5" start="45" end="50" text="under"/>
  <LANDMARK id="L41.6" start="51" end="63" text="the windmill"/>
  <RELATION trajector_id="T41.0" spatial_indicator_id="S41.1" landmark_id="L41.2"/>
  <RELATION trajector_id="T41.4" spatial_indicator_id="S41.5" landmark_id="L41.6"/>
</SENTENCE>
<SENTENCE id="s42">
  <TEXT>a violin in front of the pier , and some pumpkins beside the bandstand .</TEXT>
  <TRAJECTOR id="T42.0" start="0" end="8" text="a violin"/>
  <SPATIALINDICATOR id="S42.1" start="9" end="20" text="in front of"/>
  <LANDMARK id="L42.2" start="21" end="29" text="the pier"/>
  <TRAJECTOR id="T42.4" start="36" end="49" text="some pumpkins"/>
  <SPATIALINDICATOR id="S42.5" start="50" end="56" text="beside"/>
  <LANDMARK id="L42.6" start="57" end="70" text="the bandstand"/>
  <RELATION trajector_id="T42.0" spatial_indicator_id="S42.1" landmark_id="L42.2"/>
  <RELATION trajector_id="T42.4" spatial_indicator_id="S42.5" landmark_id="L42.6"/>
</SENTENCE>
<SENTENCE id="s43">
  <TEXT>on a stone well we can see a striped kite .</TEXT>
  <SPATIALINDICATOR id="S43.0" start="0" end="2" text="on"/>
  <LANDMARK id="L43.1" start="3" end="15" text="a stone well"/>
  <TRAJECTOR id="T43.3" start="27" end="41" text="a striped kite"/>
  <RELATION trajector_id="T43.3" spatial_indicator_id="S43.0" landmark_id="L43.1"/>
</SENTENCE>
<SENTENCE id="s44">
  <TEXT>an old bicycle and a heron under the kiosk .</TEXT>
  <TRAJECTOR id="T44.0" start="0" end="14" text="an old bicycle"/>
  <TRAJECTOR id="T44.2" start="19" end="26" text="a heron"/>
  <SPATIALINDICATOR id="S44.3" start="27" end="32" text="under"/>
  <LANDMARK id="L44.4" start="33" end="42" text="the kiosk"/>
  <RELATION trajector_id="T44.0" spatial_indicator_id="S44.3" landmark_id="L44.4"/>
  <RELATION trajector_id="T44.2" spatial_indicator_id="S44.3" landmark_id="L44.4"/>
</SENTENCE>
<SENTENCE id="s45">
  <TEXT>a wet umbrella on an empty barn , and an old bicycle near the pier .</TEXT>
  <TRAJECTOR id="T45.0" start="0" end="14" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S45.1" start="15" end="17" text="on"/>
  <LANDMARK id="L45.2" start="18" end="31" text="an empty barn"/>
  <TRAJECTOR id="T45.4" start="38" end="52" text="an old bicycle"/>
  <SPATIALINDICATOR id="S45.5" start="53" end="57" text="near"/>
  <LANDMARK id="L45.6" start="58" end="66" text="the pier"/>
  <RELATION trajector_id="T45.0" spatial_indicator_id="S45.1" landmark_id="L45.2"/>
  <RELATION trajector_id="T45.4" spatial_indicator_id="S45.5" landmark_id="L45.6"/>
</SENTENCE>
<SENTENCE id="s46">
  <TEXT>morning light , with the bandstand at the top .</TEXT>
  <TRAJECTOR id="T46.1" start="21" end="34" text="the bandstand"/>
  <SPATIALINDICATOR id="S46.2" start="35" end="45" text="at the top"/>
  <LANDMARK id="L46" start="-1" end="-1"/>
  <RELATION trajector_id="T46.1" spatial_indicator_id="S46.2" landmark_id="L46"/>
</SENTENCE>
<SENTENCE id="s47">
  <TEXT>morning light , with a stone well on the right .</TEXT>
  <TRAJECTOR id="T47.1" start="21" end="33" text="a stone well"/>
  <SPATIALINDICATOR id="S47.2" start="34" end="46" text="on the right"/>
  <LANDMARK id="L47" start="-1" end="-1"/>
  <RELATION trajector_id="T47.1" spatial_indicator_id="S47.2" landmark_id="L47"/>
</SENTENCE>
<SENTENCE id="s48">
  <TEXT>inside the pier we can see a green suitcase .</TEXT>
  <SPATIALINDICATOR id="S48.0" start="0" end="6" text="inside"/>
  <LANDMARK id="L48.1" start="7" end="15" text="the pier"/>
  <TRAJECTOR id="T48.3" start="27" end="43" text="a green suitcase"/>
  <RELATION trajector_id="T48.3" spatial_indicator_id="S48.0" landmark_id="L48.1"/>
</SENTENCE>
<SENTENCE id="s49">
  <TEXT>next to an oak we can see a heron .</TEXT>
  <SPATIALINDICATOR id="S49.0" start="0" end="7" text="next to"/>
  <LANDMARK id="L49.1" start="8" end="14" text="an oak"/>
  <TRAJECTOR id="T49.3" start="26" end="33" text="a heron"/>
  <RELATION trajector_id="T49.3" spatial_indicator_id="S49.0" landmark_id="L49.1"/>
</SENTENCE>
<SENTENCE id="s50">
  <TEXT>someone has left a sleeping fox behind the windmill .</TEXT>
  <TRAJECTOR id="T50.1" start="17" end="31" text="a sleeping fox"/>
  <SPATIALINDICATOR id="S50.2" start="32" end="38" text="behind"/>
  <LANDMARK id="L50.3" start="39" end="51" text="the windmill"/>
  <RELATION trajector_id="T50.1" spatial_indicator_id="S50.2" landmark_id="L50.3"/>
</SENTENCE>
<SENTENCE id="s51">
  <TEXT>a heron is near the pier .</TEXT>
  <TRAJECTOR id="T51.0" start="0" end="7" text="a heron"/>
  <SPATIALINDICATOR id="S51.2" start="11" end="15" text="near"/>
  <LANDMARK id="L51.3" start="16" end="24" text="the pier"/>
  <RELATION trajector_id="T51.0" spatial_indicator_id="S51.2" landmark_id="L51.3"/>
</SENTENCE>
<SENTENCE id="s52">
  <TEXT>someone has left three ducks near the greenhouse .</TEXT>
  <TRAJECTOR id="T52.1" start="17" end="28" text="three ducks"/>
  <SPATIALINDICATOR id="S52.2" start="29" end="33" text="near"/>
  <LANDMARK id="L52.3" start="34" end="48" text="the greenhouse"/>
  <RELATION trajector_id="T52.1" spatial_indicator_id="S52.2" landmark_id="L52.3"/>
</SENTENCE>
<SENTENCE id="s53">
  <TEXT>someone has left an old bicycle on a stone well .</TEXT>
  <TRAJECTOR id="T53.1" start="17" end="31" text="an old bicycle"/>
  <SPATIALINDICATOR id="S53.2" start="32" end="34" text="on"/>
  <LANDMARK id="L53.3" start="35" end="47" text="a stone well"/>
  <RELATION trajector_id="T53.1" spatial_indicator_id="S53.2" landmark_id="L53.3"/>
</SENTENCE>
<SENTENCE id="s54">
  <TEXT>a painter is sketching four crates and a stone well .</TEXT>
</SENTENCE>
<SENTENCE id="s55">
  <TEXT>a tall ladder and two lanterns next to the pier .</TEXT>
  <TRAJECTOR id="T55.0" start="0" end="13" text="a tall ladder"/>
  <TRAJECTOR id="T55.2" start="18" end="30" text="two lanterns"/>
  <SPATIALINDICATOR id="S55.3" start="31" end="38" text="next to"/>
  <LANDMARK id="L55.4" start="39" end="47" text="the pier"/>
  <RELATION trajector_id="T55.0" spatial_indicator_id="S55.3" landmark_id="L55.4"/>
  <RELATION trajector_id="T55.2" spatial_indicator_id="S55.3" landmark_id="L55.4"/>
</SENTENCE>
<SENTENCE id="s56">
  <TEXT>two lanterns next to an empty barn , and a heron under the kiosk .</TEXT>
  <TRAJECTOR id="T56.0" start="0" end="12" text="two lanterns"/>
  <SPATIALINDICATOR id="S56.1" start="13" end="20" text="next to"/>
  <LANDMARK id="L56.2" start="21" end="34" text="an empty barn"/>
  <TRAJECTOR id="T56.4" start="41" end="48" text="a heron"/>
  <SPATIALINDICATOR id="S56.5" start="49" end="54" text="under"/>
  <LANDMARK id="L56.6" start="55" end="64" text="the kiosk"/>
  <RELATION trajector_id="T56.0" spatial_indicator_id="S56.1" landmark_id="L56.2"/>
  <RELATION trajector_id="T56.4" spatial_indicator_id="S56.5" landmark_id="L56.6"/>
</SENTENCE>
<SENTENCE id="s57">
  <TEXT>beside an empty barn we can see two lanterns .</TEXT>
  <SPATIALINDICATOR id="S57.0" start="0" end="6" text="beside"/>
  <LANDMARK id="L57.1" start="7" end="20" text="an empty barn"/>
  <TRAJECTOR id="T57.3" start="32" end="44" text="two lanterns"/>
  <RELATION trajector_id="T57.3" spatial_indicator_id="S57.0" landmark_id="L57.1"/>
</SENTENCE>
<SENTENCE id="s58">
  <TEXT>under a fishing boat we can see two lanterns .</TEXT>
  <SPATIALINDICATOR id="S58.0" start="0" end="5" text="under"/>
  <LANDMARK id="L58.1" start="6" end="20" text="a fishing boat"/>
  <TRAJECTOR id="T58.3" start="32" end="44" text="two lanterns"/>
  <RELATION trajector_id="T58.3" spatial_indicator_id="S58.0" landmark_id="L58.1"/>
</SENTENCE>
<SENTENCE id="s59">
  <TEXT>a painter is sketching a sleeping fox and the pier .</TEXT>
</SENTENCE>
<SENTENCE id="s60">
  <TEXT>a rusty anchor and some pumpkins on the bandstand .</TEXT>
  <TRAJECTOR id="T60.0" start="0" end="14" text="a rusty anchor"/>
  <TRAJECTOR id="T60.2" start="19" end="32" text="some pumpkins"/>
  <SPATIALINDICATOR id="S60.3" start="33" end="35" text="on"/>
  <LANDMARK id="L60.4" start="36" end="49" text="the bandstand"/>
  <RELATION trajector_id="T60.0" spatial_indicator_id="S60.3" landmark_id="L60.4"/>
  <RELATION trajector_id="T60.2" spatial_indicator_id="S60.3" landmark_id="L60.4"/>
</SENTENCE>
<SENTENCE id="s61">
  <TEXT>morning light , with a stone well at the top .</TEXT>
  <TRAJECTOR id="T61.1" start="21" end="33" text="a stone well"/>
  <SPATIALINDICATOR id="S61.2" start="34" end="44" text="at the top"/>
  <LANDMARK id="L61" start="-1" end="-1"/>
  <RELATION trajector_id="T61.1" spatial_indicator_id="S61.2" landmark_id="L61"/>
</SENTENCE>
<SENTENCE id="s62">
  <TEXT>a violin under the kiosk , and an empty barn on the right .</TEXT>
  <TRAJECTOR id="T62.0" start="0" end="8" text="a violin"/>
  <SPATIALINDICATOR id="S62.1" start="9" end="14" text="under"/>
  <LANDMARK id="L62.2" start="15" end="24" text="the kiosk"/>
  <TRAJECTOR id="T62.4" start="31" end="44" text="an empty barn"/>
  <SPATIALINDICATOR id="S62.5" start="45" end="57" text="on the right"/>
  <LANDMARK id="L62" start="-1" end="-1"/>
  <RELATION trajector_id="T62.0" spatial_indicator_id="S62.1" landmark_id="L62.2"/>
  <RELATION trajector_id="T62.4" spatial_indicator_id="S62.5" landmark_id="L62"/>
</SENTENCE>
<SENTENCE id="s63">
  <TEXT>a violin and a green suitcase near an empty barn .</TEXT>
  <TRAJECTOR id="T63.0" start="0" end="8" text="a violin"/>
  <TRAJECTOR id="T63.2" start="13" end="29" text="a green suitcase"/>
  <SPATIALINDICATOR id="S63.3" start="30" end="34" text="near"/>
  <LANDMARK id="L63.4" start="35" end="48" text="an empty barn"/>
  <RELATION trajector_id="T63.0" spatial_indicator_id="S63.3" landmark_id="L63.4"/>
  <RELATION trajector_id="T63.2" spatial_indicator_id="S63.3" landmark_id="L63.4"/>
</SENTENCE>
<SENTENCE id="s64">
  <TEXT>a painter is sketching some pumpkins and an oak .</TEXT>
</SENTENCE>
<SENTENCE id="s65">
  <TEXT>a wet umbrella next to the windmill , and a tall ladder in front of a fishing boat .</TEXT>
  <TRAJECTOR id="T65.0" start="0" end="14" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S65.1" start="15" end="22" text="next to"/>
  <LANDMARK id="L65.2" start="23" end="35" text="the windmill"/>
  <TRAJECTOR id="T65.4" start="42" end="55" text="a tall ladder"/>
  <SPATIALINDICATOR id="S65.5" start="56" end="67" text="in front of"/>
  <LANDMARK id="L65.6" start="68" end="82" text="a fishing boat"/>
  <RELATION trajector_id="T65.0" spatial_indicator_id="S65.1" landmark_id="L65.2"/>
  <RELATION trajector_id="T65.4" spatial_indicator_id="S65.5" landmark_id="L65.6"/>
</SENTENCE>
<SENTENCE id="s66">
  <TEXT>next to a stone well we can see a wet umbrella .</TEXT>
  <SPATIALINDICATOR id="S66.0" start="0" end="7" text="next to"/>
  <LANDMARK id="L66.1" start="8" end="20" text="a stone well"/>
  <TRAJECTOR id="T66.3" start="32" end="46" text="a wet umbrella"/>
  <RELATION trajector_id="T66.3" spatial_indicator_id="S66.0" landmark_id="L66.1"/>
</SENTENCE>
<SENTENCE id="s67">
  <TEXT>a painter is sketching a sleeping fox and a long fence .</TEXT>
</SENTENCE>
<SENTENCE id="s68">
  <TEXT>a violin on the pier , and a copper kettle behind an oak .</TEXT>
  <TRAJECTOR id="T68.0" start="0" end="8" text="a violin"/>
  <SPATIALINDICATOR id="S68.1" start="9" end="11" text="on"/>
  <LANDMARK id="L68.2" start="12" end="20" text="the pier"/>
  <TRAJECTOR id="T68.4" start="27" end="42" text="a copper kettle"/>
  <SPATIALINDICATOR id="S68.5" start="43" end="49" text="behind"/>
  <LANDMARK id="L68.6" start="50" end="56" text="an oak"/>
  <RELATION trajector_id="T68.0" spatial_indicator_id="S68.1" landmark_id="L68.2"/>
  <RELATION trajector_id="T68.4" spatial_indicator_id="S68.5" landmark_id="L68.6"/>
</SENTENCE>
<SENTENCE id="s69">
  <TEXT>morning light , with the kiosk on the right .</TEXT>
  <TRAJECTOR id="T69.1" start="21" end="30" text="the kiosk"/>
  <SPATIALINDICATOR id="S69.2" start="31" end="43" text="on the right"/>
  <LANDMARK id="L69" start="-1" end="-1"/>
  <RELATION trajector_id="T69.1" spatial_indicator_id="S69.2" landmark_id="L69"/>
</SENTENCE>
<SENTENCE id="s70">
  <TEXT>a green suitcase beside an empty barn , and some pumpkins in front of an oak .</TEXT>
  <TRAJECTOR id="T70.0" start="0" end="16" text="a green suitcase"/>
  <SPATIALINDICATOR id="S70.1" start="17" end="23" text="beside"/>
  <LANDMARK id="L70.2" start="24" end="37" text="an empty barn"/>
  <TRAJECTOR id="T70.4" start="44" end="57" text="some pumpkins"/>
  <SPATIALINDICATOR id="S70.5" start="58" end="69" text="in front of"/>
  <LANDMARK id="L70.6" start="70" end="76" text="an oak"/>
  <RELATION trajector_id="T70.0" spatial_indicator_id="S70.1" landmark_id="L70.2"/>
  <RELATION trajector_id="T70.4" spatial_indicator_id="S70.5" landmark_id="L70.6"/>
</SENTENCE>
<SENTENCE id="s71">
  <TEXT>someone has left a wet umbrella under a long fence .</TEXT>
  <TRAJECTOR id="T71.1" start="17" end="31" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S71.2" start="32" end="37" text="under"/>
  <LANDMARK id="L71.3" start="38" end="50" text="a long fence"/>
  <RELATION trajector_id="T71.1" spatial_indicator_id="S71.2" landmark_id="L71.3"/>
</SENTENCE>
<SENTENCE id="s72">
  <TEXT>a painter is sketching a tall ladder and a fishing boat .</TEXT>
</SENTENCE>
<SENTENCE id="s73">
  <TEXT>two lanterns behind the bandstand , and the windmill at the top .</TEXT>
  <TRAJECTOR id="T73.0" start="0" end="12" text="two lanterns"/>
  <SPATIALINDICATOR id="S73.1" start="13" end="19" text="behind"/>
  <LANDMARK id="L73.2" start="20" end="33" text="the bandstand"/>
  <TRAJECTOR id="T73.4" start="40" end="52" text="the windmill"/>
  <SPATIALINDICATOR id="S73.5" start="53" end="63" text="at the top"/>
  <LANDMARK id="L73" start="-1" end="-1"/>
  <RELATION trajector_id="T73.0" spatial_indicator_id="S73.1" landmark_id="L73.2"/>
  <RELATION trajector_id="T73.4" spatial_indicator_id="S73.5" landmark_id="L73"/>
</SENTENCE>
<SENTENCE id="s74">
  <TEXT>a copper kettle is near a long fence .</TEXT>
  <TRAJECTOR id="T74.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S74.2" start="19" end="23" text="near"/>
  <LANDMARK id="L74.3" start="24" end="36" text="a long fence"/>
  <RELATION trajector_id="T74.0" spatial_indicator_id="S74.2" landmark_id="L74.3"/>
</SENTENCE>
<SENTENCE id="s75">
  <TEXT>beside the bandstand we can see an old bicycle .</TEXT>
  <SPATIALINDICATOR id="S75.0" start="0" end="6" text="beside"/>
  <LANDMARK id="L75.1" start="7" end="20" text="the bandstand"/>
  <TRAJECTOR id="T75.3" start="32" end="46" text="an old bicycle"/>
  <RELATION trajector_id="T75.3" spatial_indicator_id="S75.0" landmark_id="L75.1"/>
</SENTENCE>
<SENTENCE id="s76">
  <TEXT>in front of the windmill we can see a rusty anchor .</TEXT>
  <SPATIALINDICATOR id="S76.0" start="0" end="11" text="in front of"/>
  <LANDMARK id="L76.1" start="12" end="24" text="the windmill"/>
  <TRAJECTOR id="T76.3" start="36" end="50" text="a rusty anchor"/>
  <RELATION trajector_id="T76.3" spatial_indicator_id="S76.0" landmark_id="L76.1"/>
</SENTENCE>
<SENTENCE id="s77">
  <TEXT>morning light , with the kiosk on the left .</TEXT>
  <TRAJECTOR id="T77.1" start="21" end="30" text="the kiosk"/>
  <SPATIALINDICATOR id="S77.2" start="31" end="42" text="on the left"/>
  <LANDMARK id="L77" start="-1" end="-1"/>
  <RELATION trajector_id="T77.1" spatial_indicator_id="S77.2" landmark_id="L77"/>
</SENTENCE>
<SENTENCE id="s78">
  <TEXT>someone has left a tall ladder on the pier .</TEXT>
  <TRAJECTOR id="T78.1" start="17" end="30" text="a tall ladder"/>
  <SPATIALINDICATOR id="S78.2" start="31" end="33" text="on"/>
  <LANDMARK id="L78.3" start="34" end="42" text="the pier"/>
  <RELATION trajector_id="T78.1" spatial_indicator_id="S78.2" landmark_id="L78.3"/>
</SENTENCE>
<SENTENCE id="s79">
  <TEXT>a heron and a striped kite in front of the pier .</TEXT>
  <TRAJECTOR id="T79.0" start="0" end="7" text="a heron"/>
  <TRAJECTOR id="T79.2" start="12" end="26" text="a striped kite"/>
  <SPATIALINDICATOR id="S79.3" start="27" end="38" text="in front of"/>
  <LANDMARK id="L79.4" start="39" end="47" text="the pier"/>
  <RELATION trajector_id="T79.0" spatial_indicator_id="S79.3" landmark_id="L79.4"/>
  <RELATION trajector_id="T79.2" spatial_indicator_id="S79.3" landmark_id="L79.4"/>
</SENTENCE>
<SENTENCE id="s80">
  <TEXT>morning light , with the greenhouse at the top .</TEXT>
  <TRAJECTOR id="T80.1" start="21" end="35" text="the greenhouse"/>
  <SPATIALINDICATOR id="S80.2" start="36" end="46" text="at the top"/>
  <LANDMARK id="L80" start="-1" end="-1"/>
  <RELATION trajector_id="T80.1" spatial_indicator_id="S80.2" landmark_id="L80"/>
</SENTENCE>
</SCENE>
</SpRL>
