<?xml version="1.0" encoding="UTF-8"?>
<SpRL>
<SCENE>
<SENTENCE id="s1">
  <TEXT>a painter is sketching a heron and the greenhouse .</TEXT>
</SENTENCE>
<SENTENCE id="s2">
  <TEXT>a painter is sketching three ducks and an oak .</TEXT>
</SENTENCE>
<SENTENCE id="s3">
  <TEXT>a copper kettle near a fishing boat , and a wet umbrella in front of the kiosk .</TEXT>
  <TRAJECTOR id="T3.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S3.1" start="16" end="20" text="near"/>
  <LANDMARK id="L3.2" start="21" end="35" text="a fishing boat"/>
  <TRAJECTOR id="T3.4" start="42" end="56" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S3.5" start="57" end="68" text="in front of"/>
  <LANDMARK id="L3.6" start="69" end="78" text="the kiosk"/>
  <RELATION trajector_id="T3.0" spatial_indicator_id="S3.1" landmark_id="L3.2"/>
  <RELATION trajector_id="T3.4" spatial_indicator_id="S3.5" landmark_id="L3.6"/>
</SENTENCE>
<SENTENCE id="s4">
  <TEXT>a wet umbrella inside an oak , and the windmill at the top .</TEXT>
  <TRAJECTOR id="T4.0" start="0" end="14" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S4.1" start="15" end="21" text="inside"/>
  <LANDMARK id="L4.2" start="22" end="28" text="an oak"/>
  <TRAJECTOR id="T4.4" start="35" end="47" text="the windmill"/>
  <SPATIALINDICATOR id="S4.5" start="48" end="58" text="at the top"/>
  <LANDMARK id="L4" start="-1" end="-1"/>
  <RELATION trajector_id="T4.0" spatial_indicator_id="S4.1" landmark_id="L4.2"/>
  <RELATION trajector_id="T4.4" spatial_indicator_id="S4.5" landmark_id="L4"/>
</SENTENCE>
<SENTENCE id="s5">
  <TEXT>inside a long fence we can see four crates .</TEXT>
  <SPATIALINDICATOR id="S5.0" start="0" end="6" text="inside"/>
  <LANDMARK id="L5.1" start="7" end="19" text="a long fence"/>
  <TRAJECTOR id="T5.3" start="31" end="42" text="four crates"/>
  <RELATION trajector_id="T5.3" spatial_indicator_id="S5.0" landmark_id="L5.1"/>
</SENTENCE>
<SENTENCE id="s6">
  <TEXT>someone has left three ducks on a stone well .</TEXT>
  <TRAJECTOR id="T6.1" start="17" end="28" text="three ducks"/>
  <SPATIALINDICATOR id="S6.2" start="29" end="31" text="on"/>
  <LANDMARK id="L6.3" start="32" end="44" text="a stone well"/>
  <RELATION trajector_id="T6.1" spatial_indicator_id="S6.2" landmark_id="L6.3"/>
</SENTENCE>
<SENTENCE id="s7">
  <TEXT>a tall ladder and four crates beside the windmill .</TEXT>
  <TRAJECTOR id="T7.0" start="0" end="13" text="a tall ladder"/>
  <TRAJECTOR id="T7.2" start="18" end="29" text="four crates"/>
  <SPATIALINDICATOR id="S7.3" start="30" end="36" text="beside"/>
  <LANDMARK id="L7.4" start="37" end="49" text="the windmill"/>
  <RELATION trajector_id="T7.0" spatial_indicator_id="S7.3" landmark_id="L7.4"/>
  <RELATION trajector_id="T7.2" spatial_indicator_id="S7.3" landmark_id="L7.4"/>
</SENTENCE>
<SENTENCE id="s8">
  <TEXT>a wet umbrella is under a fishing boat .</TEXT>
  <TRAJECTOR id="T8.0" start="0" end="14" text="a wet umbrella"/>
  <SPATIALINDICATOR id="S8.2" start="18" end="23" text="under"/>
  <LANDMARK id="L8.3" start="24" end="38" text="a fishing boat"/>
  <RELATION trajector_id="T8.0" spatial_indicator_id="S8.2" landmark_id="L8.3"/>
</SENTENCE>
<SENTENCE id="s9">
  <TEXT>three ducks in front of a fishing boat , and a sleeping fox behind an oak .</TEXT>
  <TRAJECTOR id="T9.0" start="0" end="11" text="three ducks"/>
  <SPATIALINDICATOR id="S9.1" start="12" end="23" text="in front of"/>
  <LANDMARK id="L9.2" start="24" end="38" text="a fishing boat"/>
  <TRAJECTOR id="T9.4" start="45" end="59" text="a sleeping fox"/>
  <SPATIALINDICATOR id="S9.5" start="60" end="66" text="behind"/>
  <LANDMARK id="L9.6" start="67" end="73" text="an oak"/>
  <RELATION trajector_id="T9.0" spatial_indicator_id="S9.1" landmark_id="L9.2"/>
  <RELATION trajector_id="T9.4" spatial_indicator_id="S9.5" landmark_id="L9.6"/>
</SENTENCE>
<SENTENCE id="s10">
  <TEXT>someone has left a tall ladder beside the bandstand .</TEXT>
  <TRAJECTOR id="T10.1" start="17" end="30" text="a tall ladder"/>
  <SPATIALINDICATOR id="S10.2" start="31" end="37" text="beside"/>
  <LANDMARK id="L10.3" start="38" end="51" text="the bandstand"/>
  <RELATION trajector_id="T10.1" spatial_indicator_id="S10.2" landmark_id="L10.3"/>
</SENTENCE>
<SENTENCE id="s11">
  <TEXT>a painter is sketching four crates and a fishing boat .</TEXT>
</SENTENCE>
<SENTENCE id="s12">
  <TEXT>a striped kite behind an oak , and two lanterns near an empty barn .</TEXT>
  <TRAJECTOR id="T12.0" start="0" end="14" text="a striped kite"/>
  <SPATIALINDICATOR id="S12.1" start="15" end="21" text="behind"/>
  <LANDMARK id="L12.2" start="22" end="28" text="an oak"/>
  <TRAJECTOR id="T12.4" start="35" end="47" text="two lanterns"/>
  <SPATIALINDICATOR id="S12.5" start="48" end="52" text="near"/>
  <LANDMARK id="L12.6" start="53" end="66" text="an empty barn"/>
  <RELATION trajector_id="T12.0" spatial_indicator_id="S12.1" landmark_id="L12.2"/>
  <RELATION trajector_id="T12.4" spatial_indicator_id="S12.5" landmark_id="L12.6"/>
</SENTENCE>
<SENTENCE id="s13">
  <TEXT>a violin near the windmill , and a sleeping fox behind an oak .</TEXT>
  <TRAJECTOR id="T13.0" start="0" end="8" text="a violin"/>
  <SPATIALINDICATOR id="S13.1" start="9" end="13" text="near"/>
  <LANDMARK id="L13.2" start="14" end="26" text="the windmill"/>
  <TRAJECTOR id="T13.4" start="33" end="47" text="a sleeping fox"/>
  <SPATIALINDICATOR id="S13.5" start="48" end="54" text="behind"/>
  <LANDMARK id="L13.6" start="55" end="61" text="an oak"/>
  <RELATION trajector_id="T13.0" spatial_indicator_id="S13.1" landmark_id="L13.2"/>
  <RELATION trajector_id="T13.4" spatial_indicator_id="S13.5" landmark_id="L13.6"/>
</SENTENCE>
<SENTENCE id="s14">
  <TEXT>a copper kettle is inside an oak .</TEXT>
  <TRAJECTOR id="T14.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S14.2" start="19" end="25" text="inside"/>
  <LANDMARK id="L14.3" start="26" end="32" text="an oak"/>
  <RELATION trajector_id="T14.0" spatial_indicator_id="S14.2" landmark_id="L14.3"/>
</SENTENCE>
<SENTENCE id="s15">
  <TEXT>next to an oak we can see two lanterns .</TEXT>
  <SPATIALINDICATOR id="S15.0" start="0" end="7" text="next to"/>
  <LANDMARK id="L15.1" start="8" end="14" text="an oak"/>
  <TRAJECTOR id="T15.3" start="26" end="38" text="two lanterns"/>
  <RELATION trajector_id="T15.3" spatial_indicator_id="S15.0" landmark_id="L15.1"/>
</SENTENCE>
<SENTENCE id="s16">
  <TEXT>morning light , with a fishing boat on the right .</TEXT>
  <TRAJECTOR id="T16.1" start="21" end="35" text="a fishing boat"/>
  <SPATIALINDICATOR id="S16.2" start="36" end="48" text="on the right"/>
  <LANDMARK id="L16" start="-1" end="-1"/>
  <RELATION trajector_id="T16.1" spatial_indicator_id="S16.2" landmark_id="L16"/>
</SENTENCE>
<SENTENCE id="s17">
  <TEXT>four crates beside a long fence , and the windmill at the top .</TEXT>
  <TRAJECTOR id="T17.0" start="0" end="11" text="four crates"/>
  <SPATIALINDICATOR id="S17.1" start="12" end="18" text="beside"/>
  <LANDMARK id="L17.2" start="19" end="31" text="a long fence"/>
  <TRAJECTOR id="T17.4" start="38" end="50" text="the windmill"/>
  <SPATIALINDICATOR id="S17.5" start="51" end="61" text="at the top"/>
  <LANDMARK id="L17" start="-1" end="-1"/>
  <RELATION trajector_id="T17.0" spatial_indicator_id="S17.1" landmark_id="L17.2"/>
  <RELATION trajector_id="T17.4" spatial_indicator_id="S17.5" landmark_id="L17"/>
</SENTENCE>
<SENTENCE id="s18">
  <TEXT>three ducks and a green suitcase near the windmill .</TEXT>
  <TRAJECTOR id="T18.0" start="0" end="11" text="three ducks"/>
  <TRAJECTOR id="T18.2" start="16" end="32" text="a green suitcase"/>
  <SPATIALINDICATOR id="S18.3" start="33" end="37" text="near"/>
  <LANDMARK id="L18.4" start="38" end="50" text="the windmill"/>
  <RELATION trajector_id="T18.0" spatial_indicator_id="S18.3" landmark_id="L18.4"/>
  <RELATION trajector_id="T18.2" spatial_indicator_id="S18.3" landmark_id="L18.4"/>
</SENTENCE>
<SENTENCE id="s19">
  <TEXT>a rusty anchor and a violin in front of the bandstand .</TEXT>
  <TRAJECTOR id="T19.0" start="0" end="14" text="a rusty anchor"/>
  <TRAJECTOR id="T19.2" start="19" end="27" text="a violin"/>
  <SPATIALINDICATOR id="S19.3" start="28" end="39" text="in front of"/>
  <LANDMARK id="L19.4" start="40" end="53" text="the bandstand"/>
  <RELATION trajector_id="T19.0" spatial_indicator_id="S19.3" landmark_id="L19.4"/>
  <RELATION trajector_id="T19.2" spatial_indicator_id="S19.3" landmark_id="L19.4"/>
</SENTENCE>
<SENTENCE id="s20">
  <TEXT>next to an empty barn we can see two lanterns .</TEXT>
  <SPATIALINDICATOR id="S20.0" start="0" end="7" text="next to"/>
  <LANDMARK id="L20.1" start="8" end="21" text="an empty barn"/>
  <TRAJECTOR id="T20.3" start="33" end="45" text="two lanterns"/>
  <RELATION trajector_id="T20.3" spatial_indicator_id="S20.0" landmark_id="L20.1"/>
</SENTENCE>
<SENTENCE id="s21">
  <TEXT>a copper kettle behind the windmill , and a long fence on the left .</TEXT>
  <TRAJECTOR id="T21.0" start="0" end="15" text="a copper kettle"/>
  <SPATIALINDICATOR id="S21.1" start="16" end="22" text="behind"/>
  <LANDMARK id="L21.2" start="23" end="35" text="the windmill"/>
  <TRAJECTOR id="T21.4" start="42" end="54" text="a long fence"/>
  <SPATIALINDICATOR id="S21.5" start="55" end="66" text="on the left"/>
  <LANDMARK id="L21" start="-1" end="-1"/>
  <RELATION trajector_id="T21.0" spatial_indicator_id="S21.1" landmark_id="L21.2"/>
  <RELATION trajector_id="T21.4" spatial_indicator_id="S21.5" landmark_id="L21"/>
</SENTENCE>
<SENTENCE id="s22">
  <TEXT>three ducks is beside the pier .</TEXT>
  <TRAJECTOR id="T22.0" start="0" end="11" text="three ducks"/>
  <SPATIALINDICATOR id="S22.2" start="15" end="21" text="beside"/>
  <LANDMARK id="L22.3" start="22" end="30" text="the pier"/>
  <RELATION trajector_id="T22.0" spatial_indicator_id="S22.2" landmark_id="L22.3"/>
</SENTENCE>
<SENTENCE id="s23">
  <TEXT>a heron inside a stone well , and an old bicycle under the bandstand .</TEXT>
  <TRAJECTOR id="T23.0" start="0" end="7" text="a heron"/>
  <SPATIALINDICATOR id="S23.1" start="8" end="14" text="inside"/>
  <LANDMARK id="L23.2" start="15" end="27" text="a stone well"/>
  <TRAJECTOR id="T23.4" start="34" end="48" text="an old bicycle"/>
  <SPATIALINDICATOR id="S23.5" start="49" end="54" text="under"/>
  <LANDMARK id="L23.6" start="55" end="68" text="the bandstand"/>
  <RELATION trajector_id="T23.0" spatial_indicator_id="S23.1" landmark_id="L23.2"/>
  <RELATION trajector_id="T23.4" spatial_indicator_id="S23.5" landmark_id="L23.6"/>
</SENTENCE>
<SENTENCE id="s24">
  <TEXT>a painter is sketching a copper kettle and an empty barn .</TEXT>
</SENTENCE>
</SCENE>
</SpRL>
